// digest.h: the report's figures, as the live view shows them above its table.
#pragma once

#include "analysis/suspects.h"

enum {
	DIGEST_LOAD,
	DIGEST_TASKS,
	DIGEST_STALLS,
	DIGEST_GIL,
	DIGEST_COLLECTIONS,
	DIGEST_CROWDING,
	DIGEST_DOUBTS,
	DIGEST_INLINING,
	DIGEST_REMARKS
};

// A zeroed digest is empty.
struct digest {
	struct findings findings;
	char *remarks[DIGEST_REMARKS]; // each may be NULL or empty
	struct suspects threads, tasks;
};

void digest_add(struct digest *digest, const struct profile *profile);
void digest_clear(struct digest *digest);
