// harvest.h: a sample that is made of the copies which the kernel's clock has brought since the last one.
#pragma once

#include "process/workers.h"

#define MF_REMEMBERED_RUNNERS 4

// A zeroed one is valid, and its storage is reused.
struct mf_harvester {
	struct mf_tracked_thread thread; // stands for each thread in turn, since some will have ended
	MF_VEC(struct mf_stack) stacks;
	size_t stacks_used;
	MF_VEC(struct mf_copy *) callers; // for each stack, until the workers are charged
	struct mf_stack lost[MF_LOSSES];
	uint32_t losses[MF_LOSSES];
	pid_t runners[MF_REMEMBERED_RUNNERS]; // the threads of the latest copies, by their ids' remainders
};

// Makes a stack of each copy, and frees the copies. `workers` is NULL without MF_WORKERS.
void mf_harvester_reap(struct mf_harvester *harvester, struct mf_capture *capture, struct mf_workers *workers,
		       struct mf_harvest harvest);
void mf_harvester_free(struct mf_harvester *harvester);
