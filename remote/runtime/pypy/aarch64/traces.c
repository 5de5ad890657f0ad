// A block is a table of pointers, then the main line, then an exit for each guard. Slow paths are in the main line.
#include "runtime/pypy/traces.h"

#include "target/aarch64/code.h"

#define MAKE_FRAME "fe 77 bb a9" // stp x30, x29, [sp, #-80]!
// str x17, [sp, #40]; mov x16, #3; str x16, [sp, #48]: the value and the kind of the shadow stack's entry
#define FILL_ENTRY "f1 17 00 f9 70 00 80 d2 f0 1b 00 f9"
// ldp x19, x20, [sp, #64]; ldp x30, x29, [sp], #80; ret
#define EPILOGUE "f3 53 44 a9 fe 77 c5 a8 c0 03 5f d6"
// In instructions.
enum { SAVED_AFTER = 2, FILL_ENTRY_AT = 5, LINKED_AFTER = 10, RETURN_AT = 2 };
// From the base.
enum { SAVED_X30 = 0, SAVED_X29 = 8, SAVED_X19 = 64, SAVED_X20 = 72 };
// What a helper, or a call's arguments, may add below the base.
#define MAX_BELOW_BASE MF_PAGE_SIZE

// ldr x16, slot, which starts a guard's exit until a bridge replaces that
#define LOAD_DESCRIPTOR UINT32_C(0x58000010)
#define DISTANCE_SHIFT 5
#define DISTANCE_BITS 19
#define DISTANCE_MASK (((UINT32_C(1) << DISTANCE_BITS) - 1) << DISTANCE_SHIFT)

const bool mf_pypy_scopes_show_inlining = false;

// Found from the end. The exits only call, and the upper half of a pointer reads as a trap.
static struct mf_span find_main_line(const struct mf_code_copy *code)
{
	struct mf_span line = { code->span.end, code->span.end };
	for (; line.end > code->span.start; line.end -= MF_INSTRUCTION_SIZE) {
		enum mf_operation operation = mf_decode_in_copy(code, line.end - MF_INSTRUCTION_SIZE).operation;
		if (mf_changes_flow(operation) && operation != MF_OP_CALL_REGISTER)
			break;
	}
	line.start = line.end;
	while (mf_decode_in_copy(code, line.start - MF_INSTRUCTION_SIZE).operation != MF_OP_TRAP)
		line.start -= MF_INSTRUCTION_SIZE;
	return line;
}

// The table lies before the exit, so the distance is negative. 0 if the exit has no descriptor.
static uint64_t find_descriptor_slot(const struct mf_code_copy *code, uint64_t exit)
{
	uint32_t instruction = (uint32_t)mf_load_int32(code->bytes + (exit - code->span.start));
	uint64_t distance = (UINT32_C(1) << DISTANCE_BITS) - ((instruction & DISTANCE_MASK) >> DISTANCE_SHIFT);
	return (instruction & ~DISTANCE_MASK) == LOAD_DESCRIPTOR ? exit - distance * MF_INSTRUCTION_SIZE : 0;
}

static bool survey(struct mf_pypy_block *block, const struct mf_code_copy *code)
{
	struct mf_span line = find_main_line(code);
	struct mf_span exits = { line.end, code->span.end };
	uint64_t start = code->span.start;
	uint64_t call_start = 0;
	for (uint64_t at = line.start; at < line.end; at += MF_INSTRUCTION_SIZE) {
		struct mf_decoded next = mf_decode_in_copy(code, at);
		uint64_t target = (uint64_t)next.value;
		if (next.operation == MF_OP_STORE && next.base == MF_FP && next.value == MF_JITFRAME_CALL_GUARD)
			call_start = at - start;
		if (next.operation == MF_OP_JUMP && target <= at)
			block->loop_start = target - start;
		if ((next.operation != MF_OP_BRANCH && next.operation != MF_OP_JUMP) || !mf_span_holds(exits, target))
			continue;
		struct mf_pypy_guard guard = { at - start, call_start, find_descriptor_slot(code, target), NULL };
		if (!mf_vec_push(&block->detours, ((struct mf_pypy_detour){ target - start, at - start })) ||
		    (guard.slot && !mf_vec_push(&block->guards, guard)))
			return false;
		call_start = 0;
	}
	mf_vec_sort(&block->detours, mf_compare_words);
	return true;
}

bool mf_pypy_survey_block(struct mf_pypy_block *block, struct mf_target *target)
{
	struct mf_code_copy code = mf_copy_code(target, block->span);
	bool whole =
		code.bytes && (block->span.start | block->span.end) % MF_INSTRUCTION_SIZE == 0 && survey(block, &code);
	free(code.bytes);
	return whole;
}

// A helper, which is in no block, has its return address in x30 until it has saved it at its sp.
size_t mf_pypy_list_positions(const struct mf_pypy_trace_frame *frame, struct mf_snapshot *memory,
			      uint64_t ret[MF_PYPY_MAX_POSITIONS])
{
	const struct mf_native_frame *native = frame->native;
	size_t count = 0;
	if (!native)
		return 0;
	ret[count++] = mf_code_address(native->pc, native->interrupted);
	if (native->sp == frame->registers->value[MF_SP] && native->interrupted &&
	    mf_register_known(frame->registers, MF_X30))
		ret[count++] = frame->registers->value[MF_X30] - 1;
	if (native->sp < frame->base)
		ret[count++] = mf_snapshot_word_or_zero(memory, native->sp) - 1;
	return count;
}

// The trace keeps its jitframe in x29.
struct mf_pypy_values mf_pypy_find_values(struct mf_pypy_heap *heap, const struct mf_pypy_trace_frame *frame)
{
	const struct mf_native_frame *native = frame->native;
	const struct mf_registers *registers = frame->registers;
	if (!native)
		return (struct mf_pypy_values){ 0 };
	bool is_innermost =
		native->interrupted && registers->known == MF_ALL_REGISTERS && registers->value[MF_SP] == frame->base;
	return (struct mf_pypy_values){ mf_pypy_as_jitframe(*heap, native->saved[MF_FP - MF_X19]),
					is_innermost ? registers : NULL };
}

enum stage {
	NO_FRAME,
	HALF_SAVED, // x19 and x20 are not in the frame yet
	UNLINKED,   // the frame is at the sp, and the shadow stack has no entry for it
	LINKED,
};

// When a loop is replaced, a jump overwrites the instructions before FILL_ENTRY.
static enum stage find_stage(struct mf_snapshot *memory, uint64_t pc)
{
	struct mf_code_excerpt code;
	mf_code_excerpt_read(&code, memory, pc);
	for (unsigned done = 0; done <= RETURN_AT; done++)
		if (mf_code_matches(&code, pc - done * MF_INSTRUCTION_SIZE, EPILOGUE))
			return done == RETURN_AT ? NO_FRAME : UNLINKED;
	for (unsigned done = 0; done < LINKED_AFTER; done++) {
		uint64_t entry = pc - done * MF_INSTRUCTION_SIZE;
		if (!mf_code_matches(&code, entry + FILL_ENTRY_AT * MF_INSTRUCTION_SIZE, FILL_ENTRY))
			continue;
		if (!done || !mf_code_matches(&code, entry, MAKE_FRAME))
			return NO_FRAME;
		return done < SAVED_AFTER ? HALF_SAVED : UNLINKED;
	}
	return LINKED;
}

static bool restore(const struct mf_frame_step *step, unsigned number, uint64_t slot)
{
	uint64_t value;
	if (!step->stack.read(step->stack.arg, slot, &value))
		return false;
	mf_register_set(step->registers, number, value);
	return true;
}

// A trace leaves x21 to x28 alone.
enum mf_unwind_status mf_pypy_step_trace(const struct mf_frame_step *step, uint64_t base)
{
	const struct mf_native_frame *frame = step->frame;
	enum stage stage = frame->interrupted ? find_stage(step->code, frame->pc) : LINKED;
	if (stage == NO_FRAME)
		return mf_return_at_entry(step->stack, step->registers);
	if (stage != LINKED)
		base = frame->sp;
	if (base - frame->sp > MAX_BELOW_BASE)
		return MF_UNWIND_NO_INFO;
	if (!restore(step, MF_X30, base + SAVED_X30) || !restore(step, MF_X29, base + SAVED_X29) ||
	    (stage != HALF_SAVED &&
	     (!restore(step, MF_X19, base + SAVED_X19) || !restore(step, MF_X19 + 1, base + SAVED_X20))))
		return MF_UNWIND_UNREADABLE;
	mf_register_set(step->registers, MF_SP, base + mf_pypy_trace_frame_size);
	return mf_return_at_entry(step->stack, step->registers);
}
