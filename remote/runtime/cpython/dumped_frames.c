#include "runtime/cpython/dumped_frames.h"

#include "runtime/cpython/bytecode.h"
#include "runtime/cpython/locals.h"

// Of one function's bytecode.
#define MAX_POSITION (INT64_C(1) << 24)

typedef MF_VEC(uint64_t) identities;

// A frame's identity is its position plus a number that stays the same while the frame lives. So a frame that has moved
// on is still found among the sorted identities.
static bool find_position(const identities *dumped, const struct mf_chain_frame *frame, int64_t *ret)
{
	uint64_t base = mf_frame_identity(frame) - (uint64_t)frame->position;
	size_t low = 0;
	for (size_t high = dumped->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (dumped->items[middle] < base)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == dumped->count || dumped->items[low] - base >= MAX_POSITION)
		return false;
	*ret = (int64_t)(dumped->items[low] - base);
	return frame->position >= 0 && frame->position < MAX_POSITION;
}

static void add_frames(const struct mf_chain *chain, const identities *dumped, mf_dumped_frames *ret)
{
	MF_EACH(frame, &chain->frames) {
		struct mf_dumped_frame found = { frame->address, frame->code, .position = frame->position };
		if (find_position(dumped, frame, &found.position_in_dump) && !mf_vec_push(ret, found))
			return;
	}
}

void mf_list_dumped_frames(struct mf_task_walk *walk, const struct mf_dumped_thread *thread, mf_dumped_frames *ret)
{
	identities dumped = { 0 };
	for (size_t i = 0; i < thread->depth; i++)
		if (thread->identities[i] && !mf_vec_push(&dumped, thread->identities[i]))
			break;
	if (!dumped.count)
		return;
	mf_vec_sort(&dumped, mf_compare_words);
	mf_cpython_look(walk->python);
	MF_EACH(tstate, &walk->python->tstates.known.all) {
		if (tstate->tid != thread->inner_tid && !tstate->may_be_lent)
			continue;
		mf_chain_walk(&walk->chain, walk->python, walk->objects.heap.memory, tstate->address, 0);
		add_frames(&walk->chain, &dumped, ret);
	}
	mf_vec_free(&dumped);
}

// From 3.11 the built-ins lie between the globals and the frame's own namespace.
uint64_t mf_frame_globals(struct mf_heap heap, uint64_t frame)
{
	uint64_t words_before = heap.layout->frame_style == MF_FRAMES_OBJECTS ? 1 : 2;
	return mf_heap_word(heap, frame + heap.layout->frame.namespace - words_before * MF_WORD);
}

static bool take_first(struct mf_dict_entry entry, void *ret)
{
	*(uint64_t *)ret = entry.value;
	return false;
}

uint64_t mf_frame_self(struct mf_objects objects, uint64_t frame)
{
	uint64_t self = 0;
	mf_each_fast_local(objects, frame, take_first, &self);
	return self;
}

// It comes before co_varnames or, from 3.11, before co_exceptiontable and co_flags.
uint64_t mf_code_names(struct mf_heap heap, uint64_t code)
{
	return mf_heap_word(heap, mf_code_names_field(heap.layout, code));
}

bool mf_is_condition(struct mf_heap heap, uint64_t object)
{
	return mf_heap_is_instance(heap, object, "Condition") || mf_heap_is_instance(heap, object, "_Condition");
}

uint64_t mf_condition_waited_on(struct mf_objects objects, const struct mf_dumped_frame *frame)
{
	struct mf_heap heap = objects.heap;
	const char *name = heap.layout->frame_style == MF_FRAMES_OBJECTS ? "wait" : "Condition.wait";
	if (!mf_heap_string_is(heap, mf_heap_word(heap, frame->code + heap.layout->code.name), name))
		return 0;
	uint64_t self = mf_frame_self(objects, frame->address);
	return mf_is_condition(heap, self) ? self : 0;
}

uint64_t mf_condition_lock(struct mf_heap heap, uint64_t condition)
{
	uint64_t lock = mf_heap_attribute(heap, condition, "_lock");
	return lock ? lock : mf_heap_attribute(heap, condition, "_Condition__lock"); // 2.7
}

uint64_t mf_unwrap_semlock(struct mf_heap heap, uint64_t object)
{
	return mf_heap_is_instance(heap, object, "SemLock") ? mf_heap_attribute(heap, object, "_semlock") : object;
}
