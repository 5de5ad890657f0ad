#include "runtime/pypy/threads.h"

#include "runtime/thread_descriptor.h"

#define MAX_THREADS 100000

static bool is_ready(struct mf_snapshot *memory, uint64_t block)
{
	return (uint32_t)mf_snapshot_word_or_zero(memory, block) == MF_PYPY_THREAD_READY;
}

// The fields are sorted by name, and builds differ in which fields they have, so each is tried as pthread_self().
static pid_t identify(const struct mf_pypy_description *description, struct mf_snapshot *memory, uint64_t block,
		      struct mf_pypy_thread *ret)
{
	for (uint32_t offset = MF_PYPY_THREAD_FIELDS; offset < description->thread_size; offset += MF_WORD) {
		*ret = (struct mf_pypy_thread){ block, mf_snapshot_word_or_zero(memory, block + offset), offset };
		pid_t tid = mf_descriptor_tid(memory, ret->descriptor);
		if (tid)
			return tid;
	}
	return 0;
}

// A new thread goes in at the front, so after one whole walk the next walk may end at the first known thread. A thread
// that ends under us breaks a walk off.
static void add_new_threads(struct mf_pypy_threads *threads, const struct mf_pypy_description *description,
			    struct mf_snapshot *memory)
{
	uint64_t block = description->threads;
	bool was_whole = threads->are_all_known;
	threads->are_all_known = false;
	for (size_t count = 0; count < MAX_THREADS; count++) {
		block = mf_snapshot_word_or_zero(memory, block + MF_PYPY_THREAD_NEXT);
		struct mf_pypy_thread thread;
		threads->are_all_known = block == description->threads;
		if (!is_ready(memory, block))
			return;
		pid_t tid = identify(description, memory, block, &thread);
		struct mf_pypy_thread *known = mf_map_get(&threads->by_tid, (uint64_t)tid);
		threads->are_all_known = was_whole && known && known->block == block;
		if (threads->are_all_known)
			return;
		if (!known && (!tid || !(known = mf_malloc(sizeof *known))))
			continue;
		*known = thread;
		if (!mf_map_put(&threads->by_tid, (uint64_t)tid, known))
			free(known);
	}
}

void mf_pypy_threads_list(struct mf_pypy_threads *threads, const struct mf_pypy_description *description,
			  struct mf_target *target)
{
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, target);
	mf_map_clear(&threads->by_tid, free);
	threads->are_all_known = false;
	add_new_threads(threads, description, &memory);
	mf_snapshot_free(&memory);
}

void mf_pypy_threads_free(struct mf_pypy_threads *threads)
{
	mf_map_free(&threads->by_tid, free);
}

const struct mf_pypy_thread *mf_pypy_threads_find(struct mf_pypy_threads *threads,
						  const struct mf_pypy_description *description,
						  struct mf_snapshot *memory, pid_t inner_tid)
{
	if (!mf_map_get(&threads->by_tid, (uint64_t)inner_tid))
		add_new_threads(threads, description, memory);
	const struct mf_pypy_thread *thread = mf_map_get(&threads->by_tid, (uint64_t)inner_tid);
	return thread && is_ready(memory, thread->block) &&
			       mf_snapshot_word_or_zero(memory, thread->block + thread->descriptor_offset) ==
				       thread->descriptor ?
		       thread :
		       NULL;
}

uint64_t mf_pypy_thread_shadow_stack(const struct mf_pypy_thread *thread, struct mf_pypy_heap *heap)
{
	return mf_pypy_word(heap, thread->block + heap->description->thread_size - MF_WORD);
}

uint64_t mf_pypy_thread_context(const struct mf_pypy_thread *thread, struct mf_pypy_heap *heap)
{
	for (size_t offset = MF_PYPY_THREAD_FIELDS; offset < heap->description->thread_size; offset += MF_WORD) {
		uint64_t object = mf_pypy_ref(heap, thread->block + offset);
		if (mf_pypy_kind_of(heap, object) == MF_PYPY_CONTEXT)
			return object;
	}
	return 0;
}

bool mf_pypy_thread_is_alone(const struct mf_pypy_thread *thread, const struct mf_pypy_description *description,
			     struct mf_snapshot *memory)
{
	return mf_snapshot_word_or_zero(memory, thread->block + MF_PYPY_THREAD_NEXT) == description->threads &&
	       mf_snapshot_word_or_zero(memory, thread->block + MF_PYPY_THREAD_PREVIOUS) == description->threads;
}
