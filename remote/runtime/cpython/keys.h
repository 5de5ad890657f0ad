// keys.h: numbers that tell one long callback, or one long collection, from many short ones with the same stack.
#pragma once

#include "runtime/cpython/objects.h"
#include "runtime/cpython/tstates.h"

// To 3.14, three counts for each of three generations lie right before the word that tells of a collection.
#define MF_GC_STATS_SIZE 72

// If not, the word before that one points to them.
static inline bool mf_has_gc_stats_in_place(const struct mf_cpython_layout *layout)
{
	return layout->version < MF_PYTHON(3, 15);
}

// Of update_seq in struct gc_stats, from 3.15.
static inline uint64_t mf_gc_update_count_offset(const struct mf_cpython_layout *layout)
{
	enum { WITH_GIL = 1112, FREE_THREADED = 216 };
	return layout->free_threaded ? FREE_THREADED : WITH_GIL;
}

// The thread state counts the contexts that it enters and leaves. asyncio and uvloop run each callback in a context,
// and greenlet adds to the count at each switch. 0 before 3.7.
uint64_t mf_turn_key(struct mf_heap heap, uint64_t tstate);
// The collector's statistics change only between collections. For an interpreter that is collecting.
uint64_t mf_collection_key(const struct mf_cpython_build *build, struct mf_snapshot *memory, uint64_t interp);
