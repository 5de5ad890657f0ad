#include "unwind/stubs.h"

#include "unwind/aarch64/shapes.h"
#include "unwind/epilogue.h"
#include "unwind/stub_shapes.h"

#include <stddef.h>
#include <sys/ucontext.h>

#define RECORD_WORDS 2
// ffi_call_SYSV's frame record and what it saves beside that.
#define LIBFFI_FRAME_SIZE 40
#define BRANCH_X16 "00 02 1f d6"

static const struct mf_stub_instruction libffi_closure[] = {
	{ "90 00 00 58", 0 }, // ldr x16, target
	{ "f1 ff ff 10", 0 }, // adr x17, closure
	{ BRANCH_X16, 0 },
	{ 0 },
};
static const struct mf_stub_instruction libffi_static_closure[] = {
	{ "ff 43 00 d1", 0 }, // sub sp, sp, #16
	{ "f1 03 00 f9", 2 }, // str x17, [sp]
	{ ".. .. .. 10", 2 }, // adr x17, closure
	{ "31 02 40 f9", 2 }, // ldr x17, [x17]
	{ "f1 07 00 f9", 2 }, // str x17, [sp, #8]
	{ ".. .. .. 10", 2 }, // adr x17, target
	{ "31 02 40 f9", 2 }, // ldr x17, [x17]
	{ "20 02 1f d6", 2 }, // br x17
	{ 0 },
};
static const struct mf_stub_instruction libffi_static_closure_entry[] = {
	{ "f1 07 40 f9", 2 }, // ldr x17, [sp, #8]
	{ "ff 43 00 91", 2 }, // add sp, sp, #16
	{ ".. .. .. ..", 0 }, // b ffi_closure_SYSV
	{ 0 },
};
// A linker puts one of these where a call or a jump cannot reach its target.
static const struct mf_stub_instruction near_veneer[] = {
	{ ".. .. .. ..", 0 }, // adrp x16, page
	{ "10 .. .. 91", 0 }, // add x16, x16, offset
	{ BRANCH_X16, 0 },
	{ 0 },
};
static const struct mf_stub_instruction far_veneer[] = {
	{ "90 00 00 58", 0 }, // ldr x16, distance
	{ "11 00 00 10", 0 }, // adr x17, .
	{ "10 02 11 8b", 0 }, // add x16, x16, x17
	{ BRANCH_X16, 0 },    { 0 },
};
// Under -X perf, CPython calls the evaluator through a copy of this trampoline for each code object.
static const struct mf_stub_instruction perf_trampoline[] = {
	{ "fd 7b bf a9", 0 }, // stp x29, x30, [sp, #-16]!
	{ "fd 03 00 91", 2 }, // mov x29, sp
	{ "60 00 3f d6", 2 }, // blr x3
	{ "fd 7b c1 a8", 2 }, // ldp x29, x30, [sp], #16
	{ ".. .. .. ..", 0 }, // ret, or first a check of the signature
	{ 0 },
};
static const struct mf_stub_instruction signal_return[] = {
	{ "68 11 80 d2", 0 }, // mov x8, #SYS_rt_sigreturn
	{ "01 00 00 d4", 0 }, // svc #0
	{ 0 },
};

// These make no calls, and so leave x30 alone.
static const struct mf_stub_instruction *const jump_stubs[] = {
	libffi_closure, libffi_static_closure, libffi_static_closure_entry, near_veneer, far_veneer,
};

// Hints may stand before a stub, and before its return.
static const struct mf_stub_instruction *find_in_stub(const struct mf_code_excerpt *code,
						      const struct mf_stub_instruction *stub, uint64_t pc)
{
	uint64_t start = pc;
	while (mf_decode_in_excerpt(code, start).operation == MF_OP_HINT)
		start += MF_INSTRUCTION_SIZE;
	if (mf_stub_is_at(code, stub, start))
		return stub;
	bool is_late_return = mf_decode_in_excerpt(code, pc).operation == MF_OP_RETURN &&
			      mf_decode_in_excerpt(code, pc - MF_INSTRUCTION_SIZE).operation == MF_OP_HINT;
	return mf_find_in_stub(code, stub, is_late_return ? pc - MF_INSTRUCTION_SIZE : pc);
}

static enum mf_unwind_status return_by_link(const struct mf_frame_step *step, uint64_t pushed_bytes)
{
	enum mf_unwind_status status = mf_return_at_entry(step->stack, step->registers);
	if (status == MF_UNWIND_OK)
		step->registers->value[MF_SP] += pushed_bytes;
	return status;
}

static enum mf_unwind_status return_by_record(const struct mf_frame_step *step, uint64_t record, uint64_t cfa)
{
	uint64_t fp;
	if (!step->stack.read(step->stack.arg, record, &fp) ||
	    mf_return_from(step->stack, record + MF_WORD, MF_CALLEE_SAVED_MASK, step->registers) != MF_UNWIND_OK)
		return MF_UNWIND_UNREADABLE;
	mf_register_set(step->registers, MF_FP, fp);
	mf_register_set(step->registers, MF_SP, cfa);
	return MF_UNWIND_OK;
}

enum mf_unwind_status mf_step_signal_frame(struct mf_stack_reader stack, struct mf_registers *registers)
{
	uint64_t saved = registers->value[MF_SP] + MF_SIGNAL_CONTEXT_OFFSET + offsetof(ucontext_t, uc_mcontext.regs);
	struct mf_registers interrupted = { .known = MF_ALL_REGISTERS };
	for (size_t i = 0; i < MF_REGISTER_COUNT; i++)
		if (!stack.read(stack.arg, saved + i * MF_WORD, &interrupted.value[i]))
			return MF_UNWIND_UNREADABLE;
	*registers = interrupted;
	return MF_UNWIND_OK;
}

static enum mf_unwind_status step_trampoline(const struct mf_code_excerpt *code, const struct mf_frame_step *step)
{
	struct mf_native_frame *frame = step->frame;
	const struct mf_stub_instruction *at = find_in_stub(code, perf_trampoline, frame->pc);
	bool has_record = at && at->pushed;
	for (size_t i = 0; !at && frame->interrupted && i < MF_COUNT(jump_stubs); i++)
		at = find_in_stub(code, jump_stubs[i], frame->pc);
	if (!at)
		return MF_UNWIND_NO_INFO;
	if (frame->code_kind == MF_CODE_GENERATED)
		frame->code_kind = MF_CODE_TRAMPOLINE;
	return has_record ? return_by_record(step, frame->sp, frame->sp + RECORD_WORDS * MF_WORD) :
			    return_by_link(step, at->pushed * MF_WORD);
}

// Only the entries that call the dynamic linker push something. Each entry ends with a jump.
static enum mf_unwind_status step_plt(const struct mf_code_excerpt *code, const struct mf_frame_step *step,
				      struct mf_span plt)
{
	int64_t pushed = 0;
	struct mf_code_copy stubs = mf_excerpt_from(code, plt.start);
	uint64_t at = step->frame->pc;
	for (struct mf_decoded earlier; mf_step_back_in_run(&stubs, &at, &earlier);)
		pushed -= earlier.base == MF_SP ? earlier.writeback : 0;
	return return_by_link(step, (uint64_t)pushed);
}

// The function makes its frame record where its caller says. Its caller counts its own frame from x29.
static enum mf_unwind_status step_libffi_call(const struct mf_frame_step *step, struct mf_span function)
{
	bool has_record = false;
	for (uint64_t at = function.start; at < step->frame->pc; at += MF_INSTRUCTION_SIZE) {
		struct mf_decoded earlier = mf_decode_at(step->code, at);
		if (mf_writes_register(&earlier, MF_FP))
			has_record = earlier.operation != MF_OP_LOAD;
	}
	uint64_t fp = step->registers->value[MF_FP];
	if (!mf_register_known(step->registers, MF_FP))
		return MF_UNWIND_NEEDS_REGISTER;
	return has_record ? return_by_record(step, fp, fp + LIBFFI_FRAME_SIZE) : return_by_link(step, 0);
}

// For code that a compiler has made.
static enum mf_unwind_status step_by_code(const struct mf_frame_step *step, struct mf_span code)
{
	struct mf_rule rule;
	mf_rule_from_epilogue(step->code->target, code, step->frame->pc, &rule);
	return rule.kind == MF_RULE_PLAIN ? mf_rule_apply_through(&rule, step->stack, step->registers) :
					    MF_UNWIND_NO_INFO;
}

// To avoid an erratum of the Cortex-A53, a linker moves a load or store out of its function, and adds a jump back.
static enum mf_unwind_status step_moved_instruction(struct mf_walker *walker, const struct mf_code_excerpt *code,
						    const struct mf_frame_step *step)
{
	uint64_t pc = step->frame->pc;
	uint64_t moved = mf_decode_in_excerpt(code, pc).operation == MF_OP_JUMP ? pc - MF_INSTRUCTION_SIZE : pc;
	struct mf_decoded back = mf_decode_in_excerpt(code, moved + MF_INSTRUCTION_SIZE);
	uint64_t home = (uint64_t)back.value - MF_INSTRUCTION_SIZE;
	if (back.operation != MF_OP_JUMP)
		return MF_UNWIND_NO_INFO;
	struct mf_decoded away = mf_decode_at(step->code, home);
	const struct mf_rule *rule = away.operation == MF_OP_JUMP && (uint64_t)away.value == moved ?
					     mf_walker_rule(walker, home + (pc - moved)) :
					     NULL;
	return rule && rule->kind == MF_RULE_PLAIN ? mf_rule_apply_through(rule, step->stack, step->registers) :
						     MF_UNWIND_NO_INFO;
}

// For the stubs that make no calls.
static enum mf_unwind_status step_interrupted(struct mf_walker *walker, struct mf_module *module,
					      const struct mf_code_excerpt *code, const struct mf_frame_step *step)
{
	uint64_t pc = step->frame->pc;
	if (mf_is_after_clone(code, pc)) {
		bool is_child = mf_register_known(step->registers, MF_X0) && step->registers->value[MF_X0] == 0;
		return is_child ? MF_UNWIND_ROOT : return_by_link(step, 0);
	}
	struct mf_span plt = mf_find_plt(walker->modules, pc);
	if (plt.end)
		return step_plt(code, step, plt);
	struct mf_span function = mf_module_function_span(module, pc);
	if (!function.end)
		return step_moved_instruction(walker, code, step);
	struct mf_code_excerpt entry;
	mf_code_excerpt_read(&entry, step->code, function.start);
	return mf_is_libffi_call(&entry, function.start) ? step_libffi_call(step, function) :
							   step_by_code(step, function);
}

enum mf_unwind_status mf_step_stub(struct mf_walk *walk, const struct mf_frame_step *step)
{
	struct mf_native_frame *frame = step->frame;
	struct mf_modules *modules = walk->walker->modules;
	struct mf_code_excerpt code;
	mf_code_excerpt_read(&code, step->code, frame->pc);
	if (mf_find_in_stub(&code, signal_return, frame->pc)) {
		frame->signal = true;
		return mf_step_signal_frame(step->stack, step->registers);
	}
	enum mf_unwind_status status = step_trampoline(&code, step);
	struct mf_module *module = mf_modules_find(modules, frame->pc);
	if (status != MF_UNWIND_NO_INFO || !module)
		return status;
	if (strcmp(module->mapping.path, "[vdso]") == 0)
		return step_by_code(step, module->mapping.span);
	if (frame->interrupted)
		return step_interrupted(walk->walker, module, &code, step);
	// _start has no unwind information in older C libraries.
	return mf_modules_is_entry_code(modules, frame->pc) ? MF_UNWIND_ROOT : MF_UNWIND_NO_INFO;
}
