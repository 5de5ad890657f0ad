#include "unwind/musl_code.h"

#include "target/code.h"

#define CLONE_CALL "31 ed 5f 41 ff d1" // xor %ebp,%ebp; pop %rdi; call *%r9
#define MAX_FIRST_FRAME_WORDS 8

bool mf_returns_to_musls_clone(struct mf_snapshot *code, uint64_t address)
{
	struct mf_code_excerpt excerpt;
	mf_code_excerpt_read(&excerpt, code, address);
	return mf_code_matches(&excerpt, address - mf_pattern_length(CLONE_CALL), CLONE_CALL);
}

uint64_t mf_find_sole_caller_in_musl(struct mf_snapshot *code, struct mf_span library, uint64_t pc)
{
	return 0;
}

// Little lies between the frames of those two functions and the outermost frame.
enum mf_unwind_status mf_step_musl_without_return(struct mf_modules *modules, const struct mf_frame_step *step)
{
	for (uint64_t slot = step->frame->sp; slot < step->frame->sp + MAX_FIRST_FRAME_WORDS * MF_WORD;
	     slot += MF_WORD) {
		uint64_t word;
		if (step->stack.read(step->stack.arg, slot, &word) && mf_follows_call(step->code, word, NULL) &&
		    (mf_modules_is_entry_code(modules, word - 1) || mf_returns_to_musls_clone(step->code, word)))
			return mf_return_from(step->stack, slot, 0, step->registers);
	}
	return MF_UNWIND_NO_INFO;
}
