#include "runtime/pypy/traces.h"

#include "target/x86_64/code.h"

#define MAKE_FRAME "48 81 ec b8 00 00 00"   // sub $184,%rsp
#define PUSH_DESCRIPTOR "ff 35 .. .. .. .." // push slot(%rip), which starts a guard's exit
#define SET_CALL_GUARD "\x4c\x89\x5d\x18"   // mov %r11,24(%rbp)
#define CONDITIONAL_JUMP_LENGTH 6
#define PROLOGUE_LENGTH 96
#define STACK_ALIGNMENT 16
// What a slow path's trampoline, or a call's arguments, may add below the base.
#define MAX_BELOW_BASE MF_PAGE_SIZE

#define SAVED_RBP_REACH (64 * MF_WORD)

static const struct {
	enum mf_register number;
	uint64_t offset;
	const char *store;
} saved_registers[] = {
	{ MF_RBP, 96, "48 89 6c 24 60" },	    { MF_RBX, 104, "48 89 5c 24 68" },
	{ MF_R12, 112, "4c 89 64 24 70" },	    { MF_R13, 120, "4c 89 6c 24 78" },
	{ MF_R14, 128, "4c 89 b4 24 80 00 00 00" }, { MF_R15, 136, "4c 89 bc 24 88 00 00 00" },
};

const bool mf_pypy_scopes_show_inlining = true;

static int compare_detours(const void *a, const void *b)
{
	int order = mf_compare_words(a, b);
	return order ? order :
		       MF_COMPARE(((const struct mf_pypy_detour *)a)->source,
				  ((const struct mf_pypy_detour *)b)->source);
}

// `from` is the offset of the previous guard.
static bool add_guard(struct mf_pypy_block *block, const struct mf_code_copy *code, struct mf_pypy_detour detour,
		      uint64_t *from)
{
	uint64_t next = detour.target + mf_pattern_length(PUSH_DESCRIPTOR);
	struct mf_pypy_guard guard = {
		.offset = detour.source,
		.slot = code->span.start + next +
			(uint64_t)(int64_t)mf_load_int32(code->bytes + next - sizeof(int32_t)),
	};
	for (const unsigned char *found = code->bytes + *from;
	     (found = memmem(found, (size_t)(code->bytes + guard.offset - found), SET_CALL_GUARD,
			     strlen(SET_CALL_GUARD)));
	     found++)
		guard.call_start = (uint64_t)(found - code->bytes);
	*from = guard.offset;
	return mf_vec_push(&block->guards, guard);
}

bool mf_pypy_survey_block(struct mf_pypy_block *block, struct mf_target *target)
{
	struct mf_code_copy code = mf_copy_code(target, block->span);
	size_t size = mf_span_size(code.span);
	bool whole = code.bytes != NULL;
	uint64_t last_guard = 0;
	struct mf_jump jump;
	for (size_t at = 0; whole && mf_code_next_jump(&code, &at, &jump);) {
		if (!jump.conditional || jump.target < jump.next || jump.target >= code.span.end)
			continue;
		struct mf_pypy_detour detour = { jump.target - code.span.start,
						 jump.next - CONDITIONAL_JUMP_LENGTH - code.span.start };
		whole = mf_vec_push(&block->detours, detour) &&
			(!mf_bytes_match(code.bytes + detour.target, size - detour.target, PUSH_DESCRIPTOR) ||
			 add_guard(block, &code, detour, &last_guard));
	}
	mf_vec_sort(&block->detours, compare_detours);
	block->is_bridge = true;
	for (size_t at = 0; block->is_bridge && at < size; at++)
		block->is_bridge = !mf_bytes_match(code.bytes + at, size - at, MAKE_FRAME);
	free(code.bytes);
	return whole;
}

// A call's return address lies under the base, or under the one argument that is pushed for the write barrier.
size_t mf_pypy_list_positions(const struct mf_pypy_trace_frame *frame, struct mf_snapshot *memory,
			      uint64_t ret[MF_PYPY_MAX_POSITIONS])
{
	uint64_t sp = frame->registers->value[MF_RSP];
	size_t count = 0;
	for (uint64_t below = MF_WORD; below <= 2 * MF_WORD && frame->base - below >= sp; below += MF_WORD)
		ret[count++] = mf_snapshot_word_or_zero(memory, frame->base - below) - 1;
	if (frame->base - sp < mf_pypy_trace_frame_size)
		ret[count++] = frame->registers->value[MF_PC];
	return count;
}

// The trace keeps its jitframe in rbp, which a callee either leaves alone or saves near the top of its frame.
struct mf_pypy_values mf_pypy_find_values(struct mf_pypy_heap *heap, const struct mf_pypy_trace_frame *frame)
{
	const struct mf_registers *registers = frame->registers;
	uint64_t base = frame->base;
	uint64_t sp = registers->value[MF_RSP];
	struct mf_pypy_values values = { .registers = sp == base && registers->known == MF_ALL_REGISTERS ? registers :
													   NULL };
	if (mf_register_known(registers, MF_RBP))
		values.jitframe = mf_pypy_as_jitframe(*heap, registers->value[MF_RBP]);
	for (uint64_t below = MF_WORD; !values.jitframe && below <= SAVED_RBP_REACH && base - below >= sp;
	     below += MF_WORD)
		values.jitframe = mf_pypy_as_jitframe(*heap, mf_snapshot_word_or_zero(heap->memory, base - below));
	return values;
}

// The start of the prologue that the pc is in; 0 if the pc is in no prologue.
static uint64_t find_prologue(const struct mf_code_excerpt *code, uint64_t pc)
{
	for (uint64_t at = pc; at > pc - PROLOGUE_LENGTH; at--)
		if (mf_code_matches(code, at, MAKE_FRAME))
			return at;
	return 0;
}

static bool lies_ahead(const struct mf_code_excerpt *code, uint64_t pc, uint64_t prologue, const char *pattern)
{
	for (uint64_t at = pc; prologue && at < prologue + PROLOGUE_LENGTH; at++)
		if (mf_code_matches(code, at, pattern))
			return true;
	return false;
}

enum mf_unwind_status mf_pypy_step_trace(const struct mf_frame_step *step, uint64_t base)
{
	const struct mf_native_frame *frame = step->frame;
	struct mf_code_excerpt code;
	uint64_t prologue = 0;
	if (frame->interrupted) {
		mf_code_excerpt_read(&code, step->code, frame->pc);
		// The shadow stack's entry is linked only after the frame is made, and is unlinked
		// before the frame is dropped.
		if (base - frame->sp >= mf_pypy_trace_frame_size && frame->sp % STACK_ALIGNMENT)
			return mf_return_from(step->stack, frame->sp, MF_CALLEE_SAVED_MASK, step->registers);
		if (base - frame->sp >= mf_pypy_trace_frame_size)
			base = frame->sp;
		prologue = base == frame->sp ? find_prologue(&code, frame->pc) : 0;
	} else if (base - frame->sp > MAX_BELOW_BASE) {
		return MF_UNWIND_NO_INFO;
	}
	MF_EACH_IN(saved, saved_registers) {
		uint64_t value;
		if (lies_ahead(&code, frame->pc, prologue, saved->store))
			continue;
		if (!step->stack.read(step->stack.arg, base + saved->offset, &value))
			return MF_UNWIND_UNREADABLE;
		mf_register_set(step->registers, saved->number, value);
	}
	return mf_return_from(step->stack, base + mf_pypy_trace_frame_size - MF_WORD, MF_CALLEE_SAVED_MASK,
			      step->registers);
}
