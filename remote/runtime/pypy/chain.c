#include "runtime/pypy/chain.h"

#include "runtime/loop_guard.h"

enum { REF_JITFRAME = 8, REF_FRAME = 16 }; // REF_FRAME is set once the frame has been made
#define MAX_REPLACEMENTS 64

struct walk {
	struct mf_pypy_chain *chain;
	struct mf_pypy_heap heap;
	struct mf_pypy_codes *codes;
};

static void add_object(struct walk *walk, uint64_t object)
{
	mf_pypy_frames_add(&walk->chain->frames, &walk->heap, mf_pypy_frame_at(&walk->heap, walk->codes, object));
}

static uint64_t caller_of(struct walk *walk, uint64_t object)
{
	return mf_pypy_ref(&walk->heap, mf_pypy_field(&walk->heap, object, MF_PYPY_FRAME_CALLER));
}

static const struct mf_pypy_resume *resume_of(struct walk *walk, uint64_t guard)
{
	struct mf_pypy_resume *resume = mf_map_get(&walk->chain->resume_by_guard, guard);
	if (resume)
		return resume;
	resume = mf_pypy_resume_read(&walk->heap, walk->codes, guard);
	if (resume && mf_map_put(&walk->chain->resume_by_guard, guard, resume))
		return resume;
	free(resume);
	return NULL;
}

// Among the last `reach` of the first `count` frames.
static bool was_passed(const struct walk *walk, size_t count, size_t reach, uint64_t object)
{
	for (size_t i = count; i > 0 && count - i < reach; i--)
		if (walk->chain->frames.list.items[i - 1].object == object)
			return true;
	return false;
}

// Adds the frames that the trace has entered, and gives the link beyond them.
static uint64_t cross_trace(struct walk *walk, uint64_t jitframe)
{
	struct mf_pypy_heap *heap = &walk->heap;
	// A bridge that needs more slots replaces the jitframe with a larger jitframe.
	uint64_t larger;
	for (int i = 0;
	     i < MAX_REPLACEMENTS &&
	     (larger = mf_pypy_ref(heap, mf_pypy_expect(heap, jitframe, MF_PYPY_JITFRAME) + MF_JITFRAME_REPLACEMENT));
	     i++)
		jitframe = larger;
	uint64_t guard = mf_pypy_ref(heap, jitframe + MF_JITFRAME_CALL_GUARD);
	const struct mf_pypy_resume *resume = heap->failed ? NULL : resume_of(walk, guard);
	if (!resume || !resume->count)
		return mf_pypy_fail(heap);

	struct mf_pypy_values values = { .jitframe = jitframe };
	size_t younger = walk->chain->frames.list.count;
	uint64_t object = 0;
	for (size_t i = resume->count; i-- > 0;) {
		const struct mf_pypy_entered *frame = &resume->entered[i];
		object = frame->is_virtual ? 0 : mf_pypy_resume_object(heap, guard, values, frame->frame);
		if (frame->is_virtual)
			mf_pypy_frames_add(&walk->chain->frames, heap, mf_pypy_frame_of(frame->code, frame->position));
		else if (!was_passed(walk, younger, resume->count, object))
			add_object(walk, object);
	}
	return resume->entered[0].is_virtual ? mf_pypy_resume_object(heap, guard, values, resume->entered[0].caller) :
					       caller_of(walk, object);
}

bool mf_pypy_chain_walk(struct mf_pypy_chain *chain, struct mf_pypy_heap heap, struct mf_pypy_codes *codes,
			uint64_t start)
{
	struct walk walk = { chain, heap, codes };
	struct mf_loop_guard guard = { 0 };
	chain->frames.list.count = 0;
	walk.heap.failed = false;
	for (uint64_t link = start; link;) {
		if (walk.heap.failed || mf_loop_guard_step(&guard, link) || chain->frames.list.count > MF_MAX_DEPTH)
			return false;
		size_t younger = chain->frames.list.count;
		bool is_reference = mf_pypy_kind_of(&walk.heap, link) == MF_PYPY_VIRTUAL_REF;
		uint64_t frame = is_reference ? mf_pypy_ref(&walk.heap, link + REF_FRAME) : link;
		enum mf_pypy_link how = is_reference ? MF_PYPY_BY_REFERENCE : MF_PYPY_DIRECT;
		if (frame)
			add_object(&walk, frame);
		link = frame ? caller_of(&walk, frame) :
			       cross_trace(&walk, mf_pypy_ref(&walk.heap, link + REF_JITFRAME));
		for (size_t i = younger; i < chain->frames.list.count; i++)
			chain->frames.list.items[i].link = frame ? how : MF_PYPY_THROUGH_TRACE;
	}
	return !walk.heap.failed;
}

bool mf_pypy_chain_has_finished_frame(const struct mf_pypy_chain *chain, struct mf_pypy_heap heap)
{
	MF_EACH(frame, &chain->frames.list)
		if (frame->object && mf_pypy_flag(&heap, frame->object, MF_PYPY_FRAME_FINISHED))
			return true;
	return false;
}

void mf_pypy_chain_begin_instant(struct mf_pypy_chain *chain)
{
	mf_map_clear(&chain->resume_by_guard, free);
}

void mf_pypy_chain_free(struct mf_pypy_chain *chain)
{
	mf_map_free(&chain->resume_by_guard, free);
	mf_vec_free(&chain->frames.list);
}
