// thread_descriptor.h: what pthread_self() points to, by which interpreters know their threads.
#pragma once

#include "target/snapshot.h"

// The thread's id in its own pid namespace; 0 if there is no descriptor at that address.
pid_t mf_descriptor_tid(struct mf_snapshot *memory, uint64_t descriptor);
// The thread that pthread_join waits for with this futex, or 0.
uint64_t mf_descriptor_of_join(struct mf_snapshot *memory, uint64_t futex, bool is_shared);
