#include "unwind/frame_chain.h"

#include "target/code.h"

#define POP_RBP "5d"
#define LEAVE_FRAME "48 8b e5 5d" // mov %rbp,%rsp; pop %rbp
#define RETURN "c3"
#define RETURN_AND_POP "c2 .. 00"
#define PROLOGUE_LENGTH 4
// The JVM polls for a safepoint between the pop and the return, and V8 drops the arguments there.
#define MAX_POP_TO_RETURN 24

// push %rbp; mov %rsp,%rbp, which has two encodings.
static const char *const prologues[] = { "55 48 89 e5", "55 48 8b ec" };

static uint64_t find_prologue_end(struct mf_jit_code *code, struct mf_target *target)
{
	if (code->prologue_is_known || !mf_span_size(code->span))
		return code->prologue_end;
	size_t size = MF_MIN(mf_span_size(code->span), MF_MAX_PROLOGUE_SEARCH);
	struct mf_code_copy copy = mf_copy_code(target, (struct mf_span){ code->span.start, code->span.start + size });
	for (size_t at = 0; copy.bytes && !code->prologue_end && at < size; at++)
		MF_EACH_IN(prologue, prologues)
			if (mf_bytes_match(copy.bytes + at, size - at, *prologue))
				code->prologue_end = (uint32_t)at + PROLOGUE_LENGTH;
	code->prologue_is_known = true;
	free(copy.bytes);
	return code->prologue_end;
}

static bool has_prologue_at(const struct mf_code_excerpt *excerpt, uint64_t address)
{
	return mf_code_matches(excerpt, address, prologues[0]) || mf_code_matches(excerpt, address, prologues[1]);
}

static bool is_return(const struct mf_code_excerpt *excerpt, uint64_t address)
{
	return mf_code_matches(excerpt, address, RETURN) || mf_code_matches(excerpt, address, RETURN_AND_POP);
}

static bool is_after_epilogue(const struct mf_code_excerpt *excerpt, uint64_t pc)
{
	for (uint64_t pop = pc - 1; pop >= pc - MAX_POP_TO_RETURN; pop--) {
		if (!mf_code_matches(excerpt, pop, POP_RBP))
			continue;
		for (uint64_t at = pc; at <= pop + MAX_POP_TO_RETURN; at++)
			if (is_return(excerpt, at))
				return true;
	}
	return is_return(excerpt, pc);
}

// V8's builtins set up a frame only on the paths that make calls.
static bool has_left_frame_lately(const struct mf_code_excerpt *excerpt, const struct mf_jit_code *code, uint64_t pc)
{
	for (uint64_t at = pc - 1; mf_span_holds(excerpt->span, at) && mf_span_holds(code->span, at); at--) {
		if (mf_code_matches(excerpt, at, LEAVE_FRAME))
			return true;
		if (has_prologue_at(excerpt, at))
			break;
	}
	return false;
}

enum presence { FRAME_BUILT, FRAME_HALF_BUILT, FRAME_ABSENT, FRAME_LIKELY_BUILT, FRAME_LIKELY_ABSENT, FRAME_UNKNOWN };

// For code that was interrupted. `has_prologue` is about the code before the pc.
static enum presence find_presence(const struct mf_frame_step *step, const struct mf_jit_code *code, bool has_prologue)
{
	const struct mf_native_frame *frame = step->frame;
	struct mf_code_excerpt excerpt;
	mf_code_excerpt_read(&excerpt, step->code, frame->pc);
	if (has_prologue_at(&excerpt, frame->pc - 1))
		return FRAME_HALF_BUILT;
	uint64_t top = mf_stack_word_or_zero(step, frame->sp);
	bool is_early = frame->pc == code->span.start || has_prologue_at(&excerpt, frame->pc) ||
			(!has_prologue && code->prologue_end);
	if ((is_early || is_after_epilogue(&excerpt, frame->pc)) && mf_can_return_to(step, top))
		return FRAME_ABSENT;
	uint64_t callee;
	if (!mf_follows_call(step->code, top, &callee))
		return FRAME_BUILT;
	// The top word may be an old return address, in a slot that this frame has not used yet.
	// In a file, what has no unwind information is mostly a small routine in assembly.
	if (!mf_span_size(code->span))
		return frame->code_kind == MF_CODE_IN_FILE ? FRAME_LIKELY_ABSENT : FRAME_UNKNOWN;
	bool may_be_own = !callee || mf_span_holds(code->span, callee);
	if (!has_prologue)
		return may_be_own ? FRAME_ABSENT : FRAME_LIKELY_ABSENT;
	if (!may_be_own)
		return FRAME_BUILT;
	return has_left_frame_lately(&excerpt, code, frame->pc) ? FRAME_LIKELY_ABSENT : FRAME_LIKELY_BUILT;
}

enum mf_unwind_status mf_step_by_frame_pointer(struct mf_walker *walker, const struct mf_frame_step *step,
					       struct mf_jit_code *code, bool *guessed)
{
	const struct mf_native_frame *frame = step->frame;
	uint64_t prologue_end = find_prologue_end(code, step->code->target);
	bool has_prologue = prologue_end && frame->pc - code->span.start >= prologue_end;
	enum presence presence = frame->interrupted ? find_presence(step, code, has_prologue) : FRAME_BUILT;
	*guessed = presence == FRAME_LIKELY_BUILT || presence == FRAME_LIKELY_ABSENT;
	if (presence == FRAME_BUILT || presence == FRAME_LIKELY_BUILT)
		return mf_follow_frame_pointer(step, has_prologue);
	uint64_t slot = frame->sp + (presence == FRAME_HALF_BUILT ? MF_WORD : 0);
	if (presence == FRAME_UNKNOWN || !mf_can_return_to(step, mf_stack_word_or_zero(step, slot)))
		return MF_UNWIND_NO_INFO;
	return mf_return_from(step->stack, slot, 1U << MF_RBP, step->registers);
}

bool mf_settle_stack_pointer(struct mf_walker *walker, struct mf_registers *caller)
{
	return true;
}
