#include "unwind/aarch64/prologue.h"

#include "base/util.h"

static void note_store(struct mf_prologue *prologue, unsigned number, int64_t depth)
{
	if (number == MF_FP && !prologue->saved_fp)
		prologue->saved_fp = depth;
	if (number == MF_X30 && !prologue->saved_return)
		prologue->saved_return = depth;
}

void mf_follow_prologue(struct mf_prologue *prologue, const struct mf_decoded *at)
{
	int64_t depth = prologue->sp - at->value;
	if (at->operation == MF_OP_STORE && at->base == MF_SP) {
		note_store(prologue, at->first, depth);
		note_store(prologue, at->second, depth - (int64_t)MF_WORD);
		prologue->sp -= MF_MIN(at->writeback, 0);
	} else if (at->operation == MF_OP_ADD && at->base == MF_SP) {
		if (at->first == MF_SP)
			prologue->sp = MF_MAX(prologue->sp, depth);
		if (at->first == MF_FP && depth == prologue->saved_fp &&
		    prologue->saved_return == depth - (int64_t)MF_WORD)
			prologue->fp = depth;
	} else if (mf_writes_register(at, MF_SP)) {
		prologue->is_inexact = true;
	}
}
