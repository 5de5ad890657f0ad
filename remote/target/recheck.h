// recheck.h: tells whether what was read from a running target was all true at one moment.
#pragma once

#include "target/snapshot.h"

// A zeroed one is ready, and its storage is reused.
struct mf_recheck {
	mf_trail trail;
	MF_VEC(size_t) read_of_span;
	MF_VEC(struct mf_read) reads;
	MF_VEC(unsigned char) bytes;
};

// Notes all that is read from the snapshot from now on.
void mf_recheck_begin(struct mf_recheck *recheck, struct mf_snapshot *snapshot);
// Reads those bytes from the target twice more, in their first order and in quick succession. True if both times
// they were as the snapshot has them. To deceive this, a target would have to change and change back in microseconds.
bool mf_recheck_end(struct mf_recheck *recheck, struct mf_snapshot *snapshot);
void mf_recheck_free(struct mf_recheck *recheck);
