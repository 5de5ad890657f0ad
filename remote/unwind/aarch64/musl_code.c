#include "unwind/musl_code.h"

#include "target/aarch64/code.h"
#include "unwind/aarch64/prologue.h"

#define CLONE_CALL "e1 03 c1 a8 20 00 3f d6" // ldp x1, x0, [sp], #16; blr x1
// __syscall_cp_asm, in which every cancellable call waits: ldr w0, [x0]; cbnz w0, cancel; seven moves; svc #0.
#define CANCELLABLE_CALL \
	"00 00 40 b9 .. .. .. 35 e8 03 01 aa e0 03 02 aa e1 03 03 aa e2 03 04 aa e3 03 05 aa e4 03 06 aa e5 03 07 aa " \
	"01 00 00 d4"
// All of musl's code is less than this, and a static link keeps it together.
#define LIBRARY_REACH MF_MIB
#define MAX_DISTANCE_TO_PROLOGUE (4 * MF_KIB)

bool mf_returns_to_musls_clone(struct mf_snapshot *code, uint64_t address)
{
	struct mf_code_excerpt excerpt;
	mf_code_excerpt_read(&excerpt, code, address);
	return mf_code_matches(&excerpt, address - mf_pattern_length(CLONE_CALL), CLONE_CALL);
}

static uint64_t find_call(struct mf_target *target, struct mf_span library, uint64_t function)
{
	struct mf_span near = { function - MF_MIN(function - library.start, LIBRARY_REACH),
				MF_MIN(library.end, function + LIBRARY_REACH) };
	struct mf_code_copy code = mf_copy_code(target, near);
	uint64_t found = 0;
	uint64_t next;
	size_t count = 0;
	for (size_t at = 0; mf_code_next_call(&code, &at, &next);) {
		if ((uint64_t)mf_decode_in_copy(&code, next - MF_INSTRUCTION_SIZE).value == function) {
			found = next;
			count++;
		}
	}
	free(code.bytes);
	return count == 1 ? found : 0;
}

// That leaf is hidden, and musl has one call of it.
uint64_t mf_find_sole_caller_in_musl(struct mf_snapshot *code, struct mf_span library, uint64_t pc)
{
	struct mf_code_excerpt excerpt;
	mf_code_excerpt_read(&excerpt, code, pc);
	// The pc of a call that is to be restarted is back at its svc.
	uint64_t end = pc + (mf_code_matches(&excerpt, pc, "01 00 00 d4") ? MF_INSTRUCTION_SIZE : 0);
	uint64_t entry = end - mf_pattern_length(CANCELLABLE_CALL);
	return mf_code_matches(&excerpt, entry, CANCELLABLE_CALL) ? find_call(code->target, library, entry) : 0;
}

// The instruction that makes room for the nearest store of x30 before `pc`; 0 if there is none.
static uint64_t find_prologue(struct mf_snapshot *code, uint64_t pc)
{
	bool saves_return = false;
	for (uint64_t at = pc - MF_INSTRUCTION_SIZE; pc - at < MAX_DISTANCE_TO_PROLOGUE; at -= MF_INSTRUCTION_SIZE) {
		struct mf_decoded earlier = mf_decode_at(code, at);
		struct mf_prologue alone = { 0 };
		mf_follow_prologue(&alone, &earlier);
		saves_return |= earlier.operation == MF_OP_STORE && earlier.base == MF_SP &&
				(earlier.first == MF_X30 || earlier.second == MF_X30);
		if (saves_return && alone.sp)
			return at;
	}
	return 0;
}

// A function that has made a call has saved x30 on its way there. _start clears x29 and x30, and only jumps lead from
// it to the function that calls main.
enum mf_unwind_status mf_step_musl_without_return(struct mf_modules *modules, const struct mf_frame_step *step)
{
	const struct mf_native_frame *frame = step->frame;
	struct mf_prologue prologue = { 0 };
	for (uint64_t at = frame->interrupted ? 0 : find_prologue(step->code, frame->pc); at && at < frame->pc;
	     at += MF_INSTRUCTION_SIZE) {
		struct mf_decoded next = mf_decode_at(step->code, at);
		mf_follow_prologue(&prologue, &next);
	}
	uint64_t cfa = frame->sp + (uint64_t)prologue.sp;
	struct mf_registers caller = *step->registers;
	uint64_t fp = caller.value[MF_FP];
	if (!prologue.saved_return || prologue.is_inexact ||
	    (prologue.saved_fp && !step->stack.read(step->stack.arg, cfa - (uint64_t)prologue.saved_fp, &fp)) ||
	    mf_return_from(step->stack, cfa - (uint64_t)prologue.saved_return, MF_REGISTER_BIT(MF_FP), &caller) !=
		    MF_UNWIND_OK)
		return MF_UNWIND_NO_INFO;
	if (prologue.saved_fp)
		mf_register_set(&caller, MF_FP, fp);
	caller.value[MF_SP] = cfa;
	bool is_main;
	mf_mappings_stack(&modules->target->mappings, frame->sp, &is_main);
	if (is_main && !mf_strip_signature(&modules->target->mappings, caller.value[MF_PC]) &&
	    !(prologue.saved_fp && fp))
		return MF_UNWIND_ROOT;
	if (!mf_follows_call(step->code, caller.value[MF_PC], NULL))
		return MF_UNWIND_NO_INFO;
	*step->registers = caller;
	return MF_UNWIND_OK;
}
