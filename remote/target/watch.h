// watch.h: keeps finding the pointers of scan.h in a heap that changes, at a small cost each time.
//
// An allocator mostly puts a new object where one of the same size is or was. So each look searches the blocks of
// memory in which a pointer was found lately, and a sweep goes round the rest of the heap a step at a time.
#pragma once

#include "target/scan.h"
#include "target/snapshot.h"

struct mf_watched_block {
	uint64_t address;
	unsigned idle; // looks since a pointer was last found there
};

// A lap is one round of the heap.
struct mf_sweep {
	struct mf_sieve sieve; // may be set at any time
	struct mf_mappings mappings;
	uint64_t next; // 0 between laps
	uint64_t lap_started_at;
	unsigned steps_in_lap;
};

// A zeroed watch has found nothing yet.
struct mf_watch {
	MF_VEC(struct mf_watched_block) blocks;
	struct mf_map is_watched;
	// The first finds everything. The second is made only if it has a sieve, which should let much less through.
	struct mf_sweep thorough, quick;
};

// Takes the next step of each sweep. The first step is a whole lap.
void mf_watch_sweep(struct mf_watch *watch, struct mf_target *target, const struct mf_map *wanted);
// As mf_scan_heap, for the watched blocks.
void mf_watch_look(struct mf_watch *watch, struct mf_snapshot *memory, const struct mf_map *wanted,
		   void (*found)(uint64_t address, void *arg), void *arg);
void mf_watch_free(struct mf_watch *watch);
