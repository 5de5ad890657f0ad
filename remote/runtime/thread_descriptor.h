// thread_descriptor.h: what pthread_self() points to, by which interpreters know their threads.
#pragma once

#include "arch/cpu.h"
#include "target/snapshot.h"

// For a `descriptor` that is known to be one. No two lie so close together.
static inline bool mf_is_descriptor_of(uint64_t descriptor, uint64_t thread_pointer)
{
	return thread_pointer - descriptor <= MF_MAX_DESCRIPTOR_DEPTH;
}

// 0 if none is found.
uint64_t mf_descriptor_of_thread_pointer(struct mf_snapshot *memory, uint64_t thread_pointer);
// The thread's id in its own pid namespace; 0 if there is no descriptor at that address.
pid_t mf_descriptor_tid(struct mf_snapshot *memory, uint64_t descriptor);
// The thread that pthread_join waits for with this futex, or 0.
uint64_t mf_descriptor_of_join(struct mf_snapshot *memory, uint64_t futex, bool is_shared);
