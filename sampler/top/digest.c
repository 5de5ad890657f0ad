#include "top/digest.h"

#include "analysis/remarks.h"

static void free_conclusions(struct digest *digest)
{
	for (size_t i = 0; i < DIGEST_REMARKS; i++) {
		free(digest->remarks[i]);
		digest->remarks[i] = NULL;
	}
	suspects_free(&digest->threads);
	suspects_free(&digest->tasks);
}

void digest_add(struct digest *digest, const struct profile *profile)
{
	struct findings *findings = &digest->findings;
	findings_add(findings, profile, NULL);
	free_conclusions(digest);
	digest->remarks[DIGEST_LOAD] = remark_on_load(findings);
	digest->remarks[DIGEST_TASKS] = remark_on_tasks(findings);
	digest->remarks[DIGEST_STALLS] = remark_on_stalls(findings);
	digest->remarks[DIGEST_GIL] = remark_on_gil(findings);
	digest->remarks[DIGEST_COLLECTIONS] = remark_on_collections(findings);
	digest->remarks[DIGEST_CROWDING] = remark_on_crowding(findings);
	digest->remarks[DIGEST_DOUBTS] = remark_on_doubts(findings);
	digest->remarks[DIGEST_INLINING] = remark_on_inlining(findings);
	digest->threads = suspects_rank(findings, SUSPECT_THREADS);
	digest->tasks = suspects_rank(findings, SUSPECT_TASKS);
}

void digest_clear(struct digest *digest)
{
	free_conclusions(digest);
	findings_clear(&digest->findings);
}
