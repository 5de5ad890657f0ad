// threads.h: the block of thread-local variables that each thread has once it has run PyPy. The blocks form a ring.
#pragma once

#include "runtime/pypy/heap.h"
#include "runtime/runtime.h"

struct mf_pypy_thread {
	uint64_t block;
	uint64_t descriptor; // pthread_self()
	uint32_t descriptor_offset;
};

struct mf_pypy_threads {
	struct mf_map by_tid; // of struct mf_pypy_thread
	bool are_all_known;   // as of the last walk
};

// With nothing held.
void mf_pypy_threads_list(struct mf_pypy_threads *threads, const struct mf_pypy_description *description,
			  struct mf_target *target);
void mf_pypy_threads_free(struct mf_pypy_threads *threads);
// NULL if the thread has no block, or perhaps if not all threads are known. Valid until the next call.
const struct mf_pypy_thread *mf_pypy_threads_find(struct mf_pypy_threads *threads,
						  const struct mf_pypy_description *description,
						  struct mf_snapshot *memory, pid_t inner_tid);

// The head of the thread's list of running Python frames, which PyPy keeps for vmprof even with vmprof off.
uint64_t mf_pypy_thread_shadow_stack(const struct mf_pypy_thread *thread, struct mf_pypy_heap *heap);
// The thread's ExecutionContext; 0 if it has none yet.
uint64_t mf_pypy_thread_context(const struct mf_pypy_thread *thread, struct mf_pypy_heap *heap);
bool mf_pypy_thread_is_alone(const struct mf_pypy_thread *thread, const struct mf_pypy_description *description,
			     struct mf_snapshot *memory);
