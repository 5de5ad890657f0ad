#include "runtime/interleave.h"

const char mf_gap_order_unknown[] = "these frames are of different Pythons, and the order of their calls is unknown";

struct interleaving {
	const struct mf_python_stack *stacks;
	size_t count, taken[MF_MAX_RUNTIMES];
	uint64_t stack_start;
	const struct mf_native_stack *native;
	struct mf_python_stack *result; // has room for all
};

// The difference wraps around, so a signal handler's own stack comes first wherever that stack lies.
static uint64_t depth_of(const struct interleaving *state, uint64_t address)
{
	return address - state->stack_start;
}

// NULL if all of that Python's frames are taken.
static const struct mf_python_frame *next_frame(const struct interleaving *state, size_t python)
{
	const struct mf_python_stack *stack = &state->stacks[python];
	return state->taken[python] < stack->frames.count ? &stack->frames.items[state->taken[python]] : NULL;
}

static struct mf_python_frame *take(struct interleaving *state, size_t python)
{
	struct mf_python_frame *frame = &state->result->frames.items[state->result->frames.count++];
	*frame = state->stacks[python].frames.items[state->taken[python]++];
	frame->python_index = (uint8_t)python;
	return frame;
}

// Where the native stack is cut short, the frames that have no anchor lie beyond its end.
static bool precedes_unanchored(const struct interleaving *state, uint64_t anchor)
{
	const struct mf_native_stack *native = state->native;
	return native && native->end != MF_UNWIND_ROOT && native->frames.count &&
	       depth_of(state, anchor) <= depth_of(state, native->frames.items[native->frames.count - 1].sp);
}

// False if no frame is left, or if the anchors do not tell whose frame comes next.
static bool choose_python(const struct interleaving *state, size_t *ret)
{
	size_t rivals = 0;
	size_t unanchored = 0;
	uint64_t innermost = 0;
	for (size_t python = 0; python < state->count; python++) {
		const struct mf_python_frame *frame = next_frame(state, python);
		if (!frame)
			continue;
		// Such a gap ends its Python's frames, and has no better place than right after them.
		if (frame->gap && !frame->anchor) {
			*ret = python;
			return true;
		}
		unanchored += !frame->anchor;
		if (!rivals++ ||
		    (frame->anchor && (!innermost || depth_of(state, frame->anchor) < depth_of(state, innermost)))) {
			innermost = frame->anchor;
			*ret = python;
		}
	}
	return rivals == 1 || (innermost && (!unanchored || precedes_unanchored(state, innermost)));
}

// A Python that was loaded later is more often the one that is called.
static void take_unordered(struct interleaving *state)
{
	bool needs_gap = false;
	for (size_t python = state->count; python-- > 0;) {
		if (!next_frame(state, python))
			continue;
		if (needs_gap)
			state->result->frames.items[state->result->frames.count++] =
				(struct mf_python_frame){ .gap = mf_gap_order_unknown };
		needs_gap = true;
		// The merge would put the frames before an anchored one into that one's native frame.
		while (next_frame(state, python))
			take(state, python)->anchor = 0;
	}
}

// Without unwinding, the place counts Python frames, and another Python's may be among those.
static struct mf_collection_place place_collection(const struct interleaving *state, struct mf_collection_place place)
{
	if (state->native || !place.slot)
		return place;
	size_t anchored = 0;
	MF_EACH(frame, &state->result->frames)
		anchored += frame->anchor && frame->anchor < place.slot;
	place.frames_inside = MF_MAX(place.frames_inside, anchored);
	return place;
}

static void join_facts(const struct interleaving *state, const struct mf_python_stack *stack)
{
	struct mf_python_stack *all = state->result;
	all->holds_gil |= stack->holds_gil;
	all->runs_python |= stack->runs_python;
	all->collecting |= stack->collecting;
	all->waits_for_gil |= stack->waits_for_gil;
	// A sum changes when one of its keys does.
	all->turn_key += stack->turn_key;
	all->collection_key += stack->collection_key;
	if (!stack->collection.is_found)
		return;
	struct mf_collection_place place = place_collection(state, stack->collection);
	if (!all->collection.is_found || place.frames_inside > all->collection.frames_inside)
		all->collection = place;
}

bool mf_interleave_pythons(const struct mf_python_stack *stacks, size_t count, uint64_t sp,
			   const struct mf_native_stack *native, struct mf_python_stack *ret)
{
	struct interleaving state = { stacks, count, .stack_start = sp - MF_RED_ZONE, .native = native, .result = ret };
	size_t room = count; // for the gaps
	for (size_t python = 0; python < count; python++)
		room += stacks[python].frames.count;
	if (!mf_vec_reserve(&ret->frames, room))
		return false;
	for (size_t python = 0; choose_python(&state, &python);)
		take(&state, python);
	take_unordered(&state);
	for (size_t python = 0; python < count; python++)
		join_facts(&state, &stacks[python]);
	return true;
}
