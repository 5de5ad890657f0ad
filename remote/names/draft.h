// draft.h: a name that is being put together. A zeroed draft is empty.
#pragma once

#include "base/pool.h"
#include "base/vec.h"

struct mf_draft {
	MF_VEC(char) text; // without a NUL
	bool has_failed;
};

void mf_draft_add_bytes(struct mf_draft *draft, const char *bytes, size_t size);
void mf_draft_add(struct mf_draft *draft, const char *text);
// Frees the draft. NULL if it is empty or has failed, as it does when memory runs out.
const char *mf_draft_finish(struct mf_draft *draft, struct mf_pool *pool);
