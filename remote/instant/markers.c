#include "instant/markers.h"

#include "unwind/walk.h"

// Sites compare a marker's text by its address.
static const char garbage_collection[] = "<garbage collection>";
static const char waiting_for_gil[] = "<waiting for the GIL>";

static bool insert(struct mf_sites *sites, struct mf_merged_stack *stack, size_t index, const char *text)
{
	struct mf_site_record *site = mf_sites_marker(sites, text);
	if (!site || !mf_vec_reserve(&stack->frames, stack->frames.count + 1))
		return false;
	struct mf_merged_frame *place = stack->frames.items + index;
	memmove(place + 1, place, (stack->frames.count++ - index) * sizeof *place);
	*place = (struct mf_merged_frame){ .site = site };
	return true;
}

// Gaps are not among the frames that `frames_inside` counts.
static size_t find_collection(const struct mf_merged_stack *stack, struct mf_collection_place place, bool is_unwound)
{
	size_t index = 0;
	for (size_t left = place.frames_inside; left && index < stack->frames.count; index++) {
		const struct mf_merged_frame *frame = &stack->frames.items[index];
		left -= is_unwound ? frame->machine && !frame->python : frame->python != NULL;
	}
	return index;
}

// Beside a marker, the addresses of a stripped interpreter add nothing.
static bool is_nameless_interpreter_code(const struct mf_site_record *site)
{
	return site->role == MF_ROLE_GLUE && !site->runtimes_name;
}

static bool mark_collection(struct mf_program *program, struct mf_instant *instant, bool is_unwound)
{
	struct mf_merged_stack *stack = &instant->merged;
	size_t index = find_collection(stack, instant->python.collection, is_unwound);
	for (size_t i = 0; i < index && !(program->flags & MF_ALL_FRAMES); i++)
		stack->frames.items[i].hidden |= is_nameless_interpreter_code(stack->frames.items[i].site);
	return insert(&program->sites, stack, index, garbage_collection);
}

static bool mark_wait_for_gil(struct mf_program *program, struct mf_merged_stack *stack)
{
	struct mf_merged_frame *frames = stack->frames.items;
	bool hides = !(program->flags & MF_ALL_FRAMES);
	size_t index = 0;
	for (; index < stack->frames.count && frames[index].site->role == MF_ROLE_SYSTEM; index++)
		frames[index].hidden = hides;
	for (size_t i = index; i < stack->frames.count && is_nameless_interpreter_code(frames[i].site); i++)
		frames[i].hidden = hides;
	return insert(&program->sites, stack, index, waiting_for_gil);
}

static bool is_leftover(struct mf_instant *instant, uint64_t slot)
{
	const struct mf_native_stack *native = &instant->native;
	uint64_t word;
	for (size_t i = 0; i + 1 < native->frames.count; i++)
		if (mf_native_frame_owns(&native->frames.items[i], slot))
			return mf_snapshot_word(&instant->snapshot, slot, &word) &&
			       native->frames.items[i + 1].pc != word;
	return false;
}

struct mf_collection_place mf_collection_among_python_frames(const struct mf_python_stack *python,
							     const struct mf_native_stack *native)
{
	struct mf_collection_place place = { .is_found = python->collection.is_found };
	if (!place.is_found)
		return place;
	uint64_t collector = native->frames.items[python->collection.frames_inside - 1].sp;
	MF_EACH(frame, &python->frames)
		place.frames_inside += frame->anchor && frame->anchor < collector;
	return place;
}

// Counts Python frames in `ret`, as a place that was found without unwinding does.
static bool place_by_anchors(struct mf_program *program, struct mf_instant *instant, struct mf_collection_place *ret)
{
	struct mf_python_stack anchored = { 0 };
	mf_doubts doubts = mf_runtimes_resolve(&program->runtimes, &instant->thread, &instant->snapshot,
					       &instant->runtime_copies, &instant->native, &anchored);
	bool is_found = anchored.collection.is_found && !(doubts & MF_UNUSABLE);
	if (is_found)
		*ret = mf_collection_among_python_frames(&anchored, &instant->native);
	mf_vec_free(&anchored.frames);
	return is_found;
}

// Earlier calls leave return addresses and frames' addresses behind, in parts of later frames that nobody has written.
// Those would put the collection under the wrong frame, or in the wrong thread. Only unwinding tells them apart.
static struct mf_collection_place check_by_unwinding(struct mf_program *program, struct mf_instant *instant)
{
	struct mf_collection_place place = instant->python.collection;
	if (!place.slot || mf_why_no_native_frames())
		return place;
	size_t misses = instant->snapshot.miss_count;
	mf_walk(&program->walker, (struct mf_unwind_hooks){ 0 }, &instant->thread.position.registers,
		&instant->snapshot, 0, &instant->native);
	if (!place_by_anchors(program, instant, &place) && is_leftover(instant, place.slot))
		place.is_found = false;
	mf_snapshot_forget_misses(&instant->snapshot, misses);
	return place;
}

bool mf_add_markers(struct mf_program *program, struct mf_instant *instant, bool is_unwound)
{
	instant->python.collection = check_by_unwinding(program, instant);
	return (!instant->python.collection.is_found || mark_collection(program, instant, is_unwound)) &&
	       (!instant->python.waits_for_gil || !instant->thread.wants_markers ||
		mark_wait_for_gil(program, &instant->merged));
}
