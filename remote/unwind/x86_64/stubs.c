#include "unwind/stubs.h"

#include "target/x86_64/code.h"
#include "unwind/stub_shapes.h"

#include <stddef.h>
#include <sys/ucontext.h>

#define PLT_ENTRY_SIZE 16
#define PLT_ENTRY_AFTER_PUSH 11 // jmp *slot; push index; jmp header
#define PLT_HEADER_AFTER_PUSH 6 // push link_map; jmp *resolver
#define IBT_ENTRY_AFTER_PUSH 9	// endbr64; push index; jmp header

static const struct mf_stub_instruction libffi_closure[] = {
	{ "4c 8d 15 .. ff ff ff", 0 }, // lea closure(%rip),%r10
	{ "ff 25 .. 00 00 00", 0 },    // jmp *target(%rip)
	{ 0 },
};
static const struct mf_stub_instruction libffi_old_closure[] = {
	{ "49 bb .. .. .. .. .. .. .. ..", 0 }, // mov $target,%r11
	{ "49 ba .. .. .. .. .. .. .. ..", 0 }, // mov $closure,%r10
	{ "..", 0 },				// stc or clc
	{ "49 ff e3", 0 },			// jmp *%r11
	{ 0 },
};
static const struct mf_stub_instruction libffi_static_closure[] = {
	{ "48 83 ec 08", 0 },	       // sub $8,%rsp
	{ "4c 89 14 24", 1 },	       // mov %r10,(%rsp)
	{ "4c 8b 15 .. .. 00 00", 1 }, // mov closure(%rip),%r10
	{ "48 83 ec 08", 1 },	       // sub $8,%rsp
	{ "4c 89 14 24", 2 },	       // mov %r10,(%rsp)
	{ "4c 8b 15 .. .. 00 00", 2 }, // mov target(%rip),%r10
	{ "41 ff e2", 2 },	       // jmp *%r10
	{ 0 },
};
static const struct mf_stub_instruction libffi_newer_static_closure[] = {
	{ "48 83 ec 10", 0 },	       // sub $16,%rsp
	{ "4c 89 14 24", 2 },	       // mov %r10,(%rsp)
	{ "4c 8b 15 .. .. 00 00", 2 }, // mov closure(%rip),%r10
	{ "4c 89 54 24 08", 2 },       // mov %r10,8(%rsp)
	{ "4c 8b 15 .. .. 00 00", 2 }, // mov target(%rip),%r10
	{ "41 ff e2", 2 },	       // jmp *%r10
	{ 0 },
};
static const struct mf_stub_instruction libffi_static_closure_entry[] = {
	{ "4c 8b 14 24", 2 }, // mov (%rsp),%r10
	{ "48 83 c4 10", 2 }, // add $16,%rsp
	{ "e9", 0 },	      // jmp ffi_closure_unix64
	{ 0 },
};
static const struct mf_stub_instruction libffi_newer_static_closure_entry[] = {
	{ "4c 8b 54 24 08", 2 }, // mov 8(%rsp),%r10
	{ "48 83 c4 10", 2 },	 // add $16,%rsp
	{ "..", 0 },		 // jmp ffi_closure_unix64, near or short
	{ 0 },
};
// glibc ends clone's unwind information early, since parent and child would need different rules.
static const struct mf_stub_instruction clone_return[] = {
	{ "0f 05", 0 },	   // syscall
	{ "48 85 c0", 0 }, // test %rax,%rax
	{ "7c ..", 0 },	   // jl error
	{ "74 01", 0 },	   // je child
	{ "c3", 0 },	   // ret
	{ 0 },
};
// Under -X perf, CPython calls the evaluator through a copy of one of these two trampolines for each code object.
static const struct mf_stub_instruction perf_trampoline[] = {
	{ "48 83 ec 08", 0 }, // sub $8,%rsp
	{ "ff d1", 1 },	      // call *%rcx
	{ "48 83 c4 08", 1 }, // add $8,%rsp
	{ "c3", 0 },	      // ret
	{ 0 },
};
static const struct mf_stub_instruction perf_trampoline_with_frame[] = {
	{ "55", 0 },	   // push %rbp
	{ "48 89 e5", 1 }, // mov %rsp,%rbp
	{ "ff d1", 1 },	   // call *%rcx
	{ "5d", 1 },	   // pop %rbp
	{ "c3", 0 },	   // ret
	{ 0 },
};
// musl has no unwind information for its return from a signal handler.
static const struct mf_stub_instruction signal_return[] = {
	{ "48 c7 c0 0f 00 00 00", 0 }, // mov $SYS_rt_sigreturn,%rax
	{ "0f 05", 0 },		       // syscall
	{ 0 },
};

// The kernel's copy can meet a thread inside that call, when its pc is just past the end of glibc's description.
static const struct mf_stub_instruction padded_signal_return[] = {
	{ "48 c7 c0 0f 00 00 00 0f 05", 0 },
	{ "0f 1f", 0 }, // nop
	{ 0 },
};

static const struct mf_stub_instruction *const jump_stubs[] = {
	libffi_closure,
	libffi_old_closure,
	libffi_static_closure,
	libffi_newer_static_closure,
	libffi_static_closure_entry,
	libffi_newer_static_closure_entry,
};

static const struct mf_stub_instruction *find_in_stub(const struct mf_code_excerpt *code,
						      const struct mf_stub_instruction *stub, uint64_t pc)
{
	if (mf_code_matches(code, pc, MF_ENDBR64) && mf_stub_is_at(code, stub, pc + mf_pattern_length(MF_ENDBR64)))
		return stub;
	return mf_find_in_stub(code, stub, pc);
}

static bool find_in_plt(struct mf_modules *modules, const struct mf_code_excerpt *code, uint64_t pc, unsigned *pushed)
{
	static const char push_link_map[] = "ff 35";
	struct mf_span plt = mf_find_plt(modules, pc);
	uint64_t within = (pc - plt.start) % PLT_ENTRY_SIZE;
	if (mf_code_matches(code, pc - within, push_link_map))
		*pushed = within < PLT_HEADER_AFTER_PUSH ? 1 : 2;
	else if (mf_code_matches(code, pc - within, MF_ENDBR64 "68"))
		*pushed = within >= IBT_ENTRY_AFTER_PUSH;
	else
		*pushed = within >= PLT_ENTRY_AFTER_PUSH && mf_code_matches(code, pc - within, "ff 25 .. .. .. .. 68");
	return plt.end != 0;
}

static enum mf_unwind_status pop_return_address(struct mf_stack_reader stack, unsigned pushed,
						struct mf_registers *registers)
{
	return mf_return_from(stack, registers->value[MF_RSP] + pushed * MF_WORD, MF_CALLEE_SAVED_MASK, registers);
}

enum mf_unwind_status mf_step_signal_frame(struct mf_stack_reader stack, struct mf_registers *registers)
{
	static const uint8_t slots[MF_REGISTER_COUNT] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};
	uint64_t saved = registers->value[MF_RSP] + offsetof(ucontext_t, uc_mcontext.gregs);
	struct mf_registers interrupted = { .known = MF_ALL_REGISTERS };
	for (size_t i = 0; i < MF_REGISTER_COUNT; i++)
		if (!stack.read(stack.arg, saved + slots[i] * MF_WORD, &interrupted.value[i]))
			return MF_UNWIND_UNREADABLE;
	*registers = interrupted;
	return MF_UNWIND_OK;
}

static enum mf_unwind_status step_trampoline(const struct mf_code_excerpt *code, const struct mf_frame_step *step)
{
	const struct mf_stub_instruction *at = find_in_stub(code, perf_trampoline_with_frame, step->frame->pc);
	uint64_t rbp;
	if (at && at->pushed) {
		if (!step->stack.read(step->stack.arg, step->frame->sp, &rbp))
			return MF_UNWIND_UNREADABLE;
		mf_register_set(step->registers, MF_RBP, rbp);
	}
	if (!at)
		at = find_in_stub(code, perf_trampoline, step->frame->pc);
	// The jump stubs make no calls, so only an interrupted frame can be in one.
	for (size_t i = 0; !at && step->frame->interrupted && i < MF_COUNT(jump_stubs); i++)
		at = find_in_stub(code, jump_stubs[i], step->frame->pc);
	if (!at)
		return MF_UNWIND_NO_INFO;
	if (step->frame->code_kind == MF_CODE_GENERATED)
		step->frame->code_kind = MF_CODE_TRAMPOLINE;
	return pop_return_address(step->stack, at->pushed, step->registers);
}

enum mf_unwind_status mf_step_stub(struct mf_walk *walk, const struct mf_frame_step *step)
{
	struct mf_modules *modules = walk->walker->modules;
	struct mf_native_frame *frame = step->frame;
	struct mf_registers *registers = step->registers;
	struct mf_code_excerpt code;
	mf_code_excerpt_read(&code, step->code, frame->pc);
	if (find_in_stub(&code, signal_return, frame->pc) || find_in_stub(&code, padded_signal_return, frame->pc)) {
		frame->signal = true;
		return mf_step_signal_frame(step->stack, registers);
	}
	enum mf_unwind_status status = step_trampoline(&code, step);
	if (status != MF_UNWIND_NO_INFO)
		return status;
	// The other stubs make no calls. _start has no unwind information in older C libraries.
	if (!frame->interrupted)
		return mf_modules_is_entry_code(modules, frame->pc) ? MF_UNWIND_ROOT : MF_UNWIND_NO_INFO;

	if (find_in_stub(&code, clone_return, frame->pc)) {
		bool is_child = mf_register_known(registers, MF_RAX) && registers->value[MF_RAX] == 0;
		return is_child ? MF_UNWIND_ROOT : pop_return_address(step->stack, 0, registers);
	}
	unsigned pushed;
	return find_in_plt(modules, &code, frame->pc, &pushed) ? pop_return_address(step->stack, pushed, registers) :
								 MF_UNWIND_NO_INFO;
}
