// watch.h: keeps finding the pointers of scan.h in a heap that changes, at a small cost each time.
//
// An allocator mostly puts a new object where one of the same size is or was. So each look searches the blocks of
// memory in which a pointer was found lately, and a sweep goes round the rest of the heap a step at a time.
#pragma once

#include "target/snapshot.h"

struct mf_watched_block {
	uint64_t address;
	unsigned idle; // looks since a pointer was last found there
};

// A zeroed watch has found nothing yet.
struct mf_watch {
	MF_VEC(struct mf_watched_block) blocks;
	struct mf_map is_watched;
	// Of the sweep. A lap is one round of the heap.
	struct mf_mappings mappings;
	uint64_t next; // 0 between laps
	uint64_t lap_started_at;
	unsigned steps_in_lap;
};

// Takes the next step of the sweep. The first step is a whole lap.
void mf_watch_sweep(struct mf_watch *watch, struct mf_target *target, const struct mf_map *wanted);
// As mf_scan_heap, for the watched blocks.
void mf_watch_look(struct mf_watch *watch, struct mf_snapshot *memory, const struct mf_map *wanted,
		   void (*found)(uint64_t address, void *arg), void *arg);
void mf_watch_free(struct mf_watch *watch);
