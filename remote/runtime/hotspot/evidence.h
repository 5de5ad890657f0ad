// evidence.h: the bytes of the target from which something was worked out. The JVM frees code and methods without a
// word, and reuses their memory, so what we keep of them holds only while its evidence is unchanged.
#pragma once

#include "target/snapshot.h"

#define MF_MAX_EVIDENCE_SPANS 12

// A zeroed one never holds.
struct mf_evidence {
	struct mf_span spans[MF_MAX_EVIDENCE_SPANS];
	size_t count;
	uint64_t hash;
};

// Storage that is reused. A zeroed one is ready.
struct mf_witnessing {
	mf_trail trail;
	MF_VEC(unsigned char) bytes;
};

// The evidence is all that is read from `memory` between these two calls.
void mf_evidence_begin(struct mf_witnessing *witnessing, struct mf_snapshot *memory);
void mf_evidence_end(struct mf_witnessing *witnessing, struct mf_snapshot *memory, struct mf_evidence *ret);
// Takes one system call.
bool mf_evidence_holds(struct mf_witnessing *witnessing, struct mf_target *target, const struct mf_evidence *evidence);
void mf_witnessing_free(struct mf_witnessing *witnessing);
