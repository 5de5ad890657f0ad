// rank.h: a process's place in a parallel job, as its launcher wrote it into the environment.
#pragma once

#include "instant/program.h"
#include "target/live.h"

struct mf_rank {
	int rank;	// or MF_NO_RANK
	int world_size; // 0 if not known
};

// `live` is the program's target, or NULL if that is frozen.
struct mf_rank mf_read_rank(struct mf_program *program, const struct mf_live *live);
