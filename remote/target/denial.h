// denial.h: says why the kernel will not let us trace a process, and what to do about it.
#pragma once

#include "base/error.h"
#include "target/procfs.h"

struct mf_access_facts {
	struct mf_proc_status ours, theirs;
	int yama_scope; // 0 also without Yama
	bool dumpable;
};

MF_MAKES_ERROR struct mf_error *mf_denial_from_facts(const struct mf_access_facts *facts);
// Gathers the facts about the thread that `theirs` describes.
MF_MAKES_ERROR struct mf_error *mf_denial_explain(const struct mf_proc_status *theirs);
