#include "names/draft.h"

// A short symbol can stand for gigabytes, by referring to its own parts.
#define MAX_NAME_SIZE (64 * MF_KIB)

void mf_draft_add_bytes(struct mf_draft *draft, const char *bytes, size_t size)
{
	if (!size || draft->has_failed)
		return;
	if (size > MAX_NAME_SIZE - draft->text.count || !mf_vec_reserve(&draft->text, draft->text.count + size)) {
		draft->has_failed = true;
		return;
	}
	memcpy(draft->text.items + draft->text.count, bytes, size);
	draft->text.count += size;
}

void mf_draft_add(struct mf_draft *draft, const char *text)
{
	mf_draft_add_bytes(draft, text, strlen(text));
}

const char *mf_draft_finish(struct mf_draft *draft, struct mf_pool *pool)
{
	const char *name = draft->has_failed || !draft->text.count ?
				   NULL :
				   mf_pool_bytes(pool, draft->text.items, draft->text.count);
	mf_vec_free(&draft->text);
	return name;
}
