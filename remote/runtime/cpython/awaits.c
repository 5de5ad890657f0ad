#include "runtime/cpython/awaits.h"

#include "runtime/linetable.h"
#include "runtime/loop_guard.h"

enum { YIELD_FROM = 72, FIRST_RESUME_AFTER_YIELD_FROM = 2 };

enum progress { NOT_PARKED, CREATED, SUSPENDED, AWAITING };

static int8_t read_byte(struct mf_heap heap, uint64_t address)
{
	int8_t byte = INT8_MIN;
	mf_snapshot_read(heap.memory, address, &byte, sizeof byte);
	return byte;
}

static uint64_t frame_of(struct mf_heap heap, uint64_t generator)
{
	uint64_t field = generator + heap.layout->generator.frame;
	return heap.layout->frame_style == MF_FRAMES_OBJECTS ? mf_heap_word(heap, field) : field;
}

static enum progress progress_of(struct mf_heap heap, uint64_t generator, uint64_t frame)
{
	const struct mf_cpython_layout *layout = heap.layout;
	if (!frame)
		return NOT_PARKED;
	if (!layout->generator.state && !layout->frame.state) {
		if (!mf_heap_word(heap, frame + layout->frame.stack_top))
			return NOT_PARKED;
		return (int32_t)mf_heap_word(heap, frame + layout->frame.instruction) < 0 ? CREATED : SUSPENDED;
	}
	int8_t state = read_byte(heap, layout->frame.state ? frame + layout->frame.state :
							     generator + layout->generator.state);
	return state == layout->generator.created   ? CREATED :
	       state == layout->generator.suspended ? SUSPENDED :
	       state == layout->generator.awaiting  ? AWAITING :
						      NOT_PARKED;
}

uint64_t mf_suspended_frame(struct mf_heap heap, uint64_t generator)
{
	uint64_t frame = frame_of(heap, generator);
	return progress_of(heap, generator, frame) == SUSPENDED ? frame : 0;
}

// To 3.12, only the next instruction tells `yield from` from a plain `yield`.
static bool delegates(struct mf_heap heap, const struct mf_chain_frame *frame)
{
	const struct mf_cpython_layout *layout = heap.layout;
	if (layout->generator.suspended != layout->generator.awaiting)
		return false;
	if (layout->frame_style != MF_FRAMES_OBJECTS)
		return read_byte(heap, mf_heap_word(heap, frame->address + layout->frame.instruction) + MF_UNIT_SIZE +
					       1) >= FIRST_RESUME_AFTER_YIELD_FROM;
	uint64_t code = mf_heap_word(heap, frame->code + layout->code.code_string) + layout->bytes.data;
	uint64_t offset = (uint64_t)frame->position * (layout->version == MF_PYTHON(3, 10) ? MF_UNIT_SIZE : 1);
	return read_byte(heap, code + offset + MF_UNIT_SIZE) == YIELD_FROM;
}

static uint64_t top_of_stack(struct mf_heap heap, uint64_t frame)
{
	const struct mf_cpython_layout *layout = heap.layout;
	uint64_t top = mf_heap_word(heap, frame + layout->frame.stack_top);
	if (layout->version == MF_PYTHON(3, 10))
		top = mf_heap_word(heap, frame + layout->frame.value_stack) + (uint32_t)top * MF_WORD;
	else if (layout->version >= MF_PYTHON(3, 11) && layout->version <= MF_PYTHON(3, 13))
		top = frame + layout->frame.locals + (uint32_t)top * MF_WORD;
	// From 3.15 there is a slot for an index above what is awaited.
	return mf_untag(mf_heap_word(heap, top - (layout->version >= MF_PYTHON(3, 15) ? 2 : 1) * MF_WORD));
}

static void reverse(struct mf_chain *chain)
{
	struct mf_chain_frame *frames = chain->frames.items;
	for (size_t low = 0, high = chain->frames.count; low + 1 < high; low++, high--) {
		struct mf_chain_frame moved = frames[low];
		frames[low] = frames[high - 1];
		frames[high - 1] = moved;
	}
}

bool mf_walk_awaits(struct mf_task_walk *walk, uint64_t coroutine)
{
	struct mf_heap heap = walk->objects.heap;
	struct mf_chain *chain = &walk->chain;
	struct mf_loop_guard guard = { 0 };
	chain->frames.count = 0;
	chain->gap = NULL;
	while (coroutine && !chain->gap && !(chain->gap = mf_loop_guard_step(&guard, coroutine))) {
		enum mf_kind kind = mf_kind_of(walk->objects, coroutine);
		if (kind == MF_KIND_AWAIT_WRAPPER) {
			coroutine = mf_heap_field(heap, coroutine, 0);
			continue;
		}
		if (kind != MF_KIND_COROUTINE && kind != MF_KIND_GENERATOR) {
			chain->gap =
				chain->frames.count ? NULL : "the task runs a coroutine that is not written in Python";
			break;
		}
		uint64_t frame = frame_of(heap, coroutine);
		enum progress progress = progress_of(heap, coroutine, frame);
		if (progress == NOT_PARKED)
			return false;
		chain->gap = mf_chain_add_parked(chain, walk->python, heap.memory, frame, true);
		bool goes_on =
			!chain->gap &&
			(progress == AWAITING ||
			 (progress == SUSPENDED && delegates(heap, &chain->frames.items[chain->frames.count - 1])));
		coroutine = goes_on ? top_of_stack(heap, frame) : 0;
	}
	reverse(chain);
	return chain->frames.count || chain->gap;
}
