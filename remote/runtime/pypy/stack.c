#include "runtime/pypy/stack.h"

#include "runtime/loop_guard.h"
#include "runtime/pypy/activation.h"
#include "runtime/pypy/traces.h"

enum { ENTRY_NEXT = 0, ENTRY_VALUE = 8, ENTRY_KIND = 16, ENTRY_SIZE = 24 };
enum { KIND_INTERPRETED = 1, KIND_COMPILED = 3 };

// A program that keeps making code must not make us grow with it.
#define MAX_REMEMBERED_CODES 100000
#define MAX_REMEMBERED_BLOCKS 20000
#define MAX_JITFRAME_SLOTS 1024

#define GAP_UNKNOWN_FRAME "PyPy's records do not tell which Python frames are here"

struct reading {
	struct mf_pypy *pypy;
	const struct mf_registers *registers;
	const struct mf_pypy_thread *thread;
	struct mf_pypy_heap heap;
	struct mf_pypy_copy *copy;
	size_t settled;			      // how many of the outer frames no trace is running
	const struct mf_native_stack *native; // NULL if the thread has not been unwound
	size_t native_left;		      // how many of its inner frames are still to be searched
	struct mf_pypy_trace_frame trace;     // of the last compiled entry so far
};

// Gives why older entries are missing, or NULL.
static const char *read_entries(struct reading *reading)
{
	struct mf_pypy_copy *copy = reading->copy;
	struct mf_loop_guard guard = { 0 };
	const char *gap = NULL;
	unsigned char bytes[ENTRY_SIZE] = { 0 };
	for (uint64_t address = mf_pypy_thread_shadow_stack(reading->thread, &reading->heap);
	     address && !(gap = mf_loop_guard_step(&guard, address)); address = mf_load_word(bytes + ENTRY_NEXT)) {
		bool is_read = mf_snapshot_read(reading->heap.memory, address, bytes, sizeof bytes);
		uint64_t kind = mf_load_word(bytes + ENTRY_KIND);
		struct mf_pypy_entry entry = { address, mf_load_word(bytes + ENTRY_VALUE), kind == KIND_COMPILED };
		if (!is_read || (kind != KIND_INTERPRETED && !entry.is_compiled) ||
		    !mf_vec_push(&copy->entries, entry) ||
		    (entry.is_compiled && !mf_vec_push(&copy->bases, entry.value))) {
			gap = MF_GAP_BAD_FRAME;
			break;
		}
	}
	struct mf_pypy_entry *all = copy->entries.items;
	for (size_t low = 0, high = copy->entries.count; low + 1 < high; low++, high--) {
		struct mf_pypy_entry younger = all[low];
		all[low] = all[high - 1];
		all[high - 1] = younger;
	}
	return gap;
}

// Asked for the outermost trace first.
static const struct mf_native_frame *find_native_frame(struct reading *reading, uint64_t base)
{
	for (size_t i = reading->native_left; i-- > 0;) {
		const struct mf_native_frame *frame = &reading->native->frames.items[i];
		if (frame->code_kind == MF_CODE_COMPILED_PYTHON && frame->cfa == base + mf_pypy_trace_frame_size) {
			reading->native_left = i;
			return frame->resumed || frame->guessed ? NULL : frame;
		}
	}
	return NULL;
}

static bool find_block(struct mf_pypy_blocks *blocks, struct mf_pypy_trace_point *point)
{
	uint64_t positions[MF_PYPY_MAX_POSITIONS];
	size_t count = mf_pypy_list_positions(&point->frame, point->heap->memory, positions);
	for (size_t i = 0; i < count; i++) {
		if ((point->block = mf_pypy_blocks_find(blocks, point->heap, positions[i]))) {
			point->offset = positions[i] - point->block->span.start;
			return true;
		}
	}
	return false;
}

static void add_compiled_entry(struct reading *reading, size_t index)
{
	struct mf_pypy *pypy = reading->pypy;
	struct mf_pypy_frames *frames = &pypy->frames;
	struct mf_pypy_heap heap = reading->heap;
	size_t count = frames->list.count;
	uint64_t base = reading->copy->entries.items[index].value;
	bool is_innermost = index + 1 == reading->copy->entries.count;
	reading->trace = (struct mf_pypy_trace_frame){ base, reading->registers, find_native_frame(reading, base) };
	struct mf_pypy_trace_point point = {
		.heap = &heap, .codes = &pypy->codes, .entry = index, .frame = reading->trace
	};
	if (find_block(&pypy->blocks, &point)) {
		bool is_whole = mf_pypy_add_activation(frames, point);
		reading->copy->may_lack_inlined_calls |= !is_whole;
		if (!heap.failed && (is_whole || is_innermost))
			return;
	}

	frames->list.count = count;
	if (count) {
		frames->list.items[count - 1].position = MF_PYPY_NO_POSITION;
		frames->list.items[count - 1].is_running = true;
	}
	reading->copy->needs_blocks |= !pypy->blocks.head;
	// A trace leaves through routines that are in no block.
	if (heap.failed || !pypy->blocks.head || !is_innermost || (reading->native && !reading->trace.native))
		mf_pypy_frames_add(frames, &reading->heap,
				   (struct mf_pypy_frame){ .entry = index, .is_running = true, .is_lost = true });
}

static const struct mf_pypy_frame *chain_frame(const struct mf_pypy_chain *chain, size_t from_outer_end)
{
	return from_outer_end < chain->frames.list.count ?
		       &chain->frames.list.items[chain->frames.list.count - 1 - from_outer_end] :
		       NULL;
}

static bool agrees(const struct reading *reading, size_t skipped)
{
	const struct mf_pypy_frame *frames = reading->pypy->frames.list.items;
	const struct mf_pypy_frame *seen;
	for (size_t i = 0; i < reading->settled && (seen = chain_frame(&reading->pypy->chain, skipped + i)); i++)
		if (frames[i].id && seen->id && frames[i].id != seen->id)
			return false;
	return true;
}

static void copy_from_chain(struct reading *reading, size_t skipped)
{
	struct mf_pypy_frames *frames = &reading->pypy->frames;
	const struct mf_pypy_frame *seen;
	for (size_t i = 0; i < frames->list.count && (seen = chain_frame(&reading->pypy->chain, skipped + i)); i++) {
		struct mf_pypy_frame *frame = &frames->list.items[i];
		if (frame->is_lost)
			return;
		frame->id = frame->id ? frame->id : seen->id;
		frame->link = seen->link;
		if (frame->id == seen->id && frame->position == MF_PYPY_NO_POSITION &&
		    frame->execution != MF_PYPY_COMPILED && (!frame->is_running || seen->object))
			frame->position = seen->position;
	}
}

// On leaving a trace, PyPy lists the inlined frames as interpreted frames, and only afterwards gives the trace's root
// frame its position back.
static void approximate_trace_being_left(struct reading *reading)
{
	struct mf_pypy_frame *frames = reading->pypy->frames.list.items;
	size_t count = reading->pypy->frames.list.count;
	size_t first = count;
	for (; first > 1 && frames[first - 1].link != MF_PYPY_DIRECT &&
	       !reading->copy->entries.items[frames[first - 1].entry].is_compiled;
	     first--)
		frames[first - 1].is_running |= frames[first - 1].link == MF_PYPY_THROUGH_TRACE;
	frames[first - 1].is_running |= first < count;
}

enum origin {
	FROM_CONTEXT,
	FROM_TRACE, // a trace may still hold a frame that has returned, with its callers as they were then
};

// The innermost frame may not be linked yet. In a greenlet the chain begins further out than the shadow stack.
static bool try_chain(struct reading *reading, uint64_t start, enum origin origin)
{
	struct mf_pypy_chain *chain = &reading->pypy->chain;
	start = mf_pypy_follow(&reading->heap, start);
	enum mf_pypy_kind kind = mf_pypy_kind_of(&reading->heap, start);
	if ((kind != MF_PYPY_FRAME && kind != MF_PYPY_VIRTUAL_REF) ||
	    !mf_pypy_chain_walk(chain, reading->heap, &reading->pypy->codes, start) ||
	    (origin == FROM_TRACE && mf_pypy_chain_has_finished_frame(chain, reading->heap)))
		return false;
	size_t length = chain->frames.list.count;
	for (size_t skipped = 0; skipped < length && length - skipped + 1 >= reading->settled; skipped++) {
		if (agrees(reading, skipped)) {
			copy_from_chain(reading, skipped);
			approximate_trace_being_left(reading);
			return true;
		}
	}
	return false;
}

static bool try_jitframe(struct reading *reading, uint64_t jitframe)
{
	uint64_t count = jitframe ? mf_pypy_word(&reading->heap, jitframe + MF_JITFRAME_SLOT_COUNT) : 0;
	for (uint64_t i = 0; i < MF_MIN(count, MAX_JITFRAME_SLOTS); i++)
		if (try_chain(reading, mf_pypy_word(&reading->heap, jitframe + MF_JITFRAME_SLOTS + i * MF_WORD),
			      FROM_TRACE))
			return true;
	return false;
}

// A running trace may leave the top of the chain stale. But the trace holds its own frame, in a
// register or in its jitframe.
static bool complete_from_chain(struct reading *reading)
{
	struct mf_pypy_heap *heap = &reading->heap;
	uint64_t context = mf_pypy_thread_context(reading->thread, heap);
	if (context && try_chain(reading, mf_pypy_word(heap, mf_pypy_field(heap, context, MF_PYPY_CONTEXT_TOP_FRAME)),
				 FROM_CONTEXT))
		return true;
	const struct mf_pypy_entry *last = &reading->copy->entries.items[reading->copy->entries.count - 1];
	if (!last->is_compiled)
		return false;
	// In a callee, such as the collector, registers may hold any frame of any thread.
	struct mf_pypy_values values = mf_pypy_find_values(heap, &reading->trace);
	for (unsigned number = 0; values.registers && number < MF_GENERAL_REGISTERS; number++)
		if (try_chain(reading, values.registers->value[number], FROM_TRACE))
			return true;
	return try_jitframe(reading, values.jitframe);
}

static void add_result(struct mf_pypy_copy *copy, struct mf_python_frame frame)
{
	size_t count = copy->frames.count;
	if (frame.gap)
		copy->doubts |= MF_DOUBT_PYTHON_GAP;
	if ((!frame.gap || !count || !copy->frames.items[count - 1].gap) && !mf_vec_push(&copy->frames, frame))
		copy->doubts |= MF_DOUBT_NO_MEMORY;
}

static void name_frames(struct reading *reading)
{
	struct mf_pypy_frames *frames = &reading->pypy->frames;
	// A callee that is just being entered.
	while (frames->list.count && !frames->list.items[frames->list.count - 1].id &&
	       !frames->list.items[frames->list.count - 1].is_lost)
		frames->list.count--;
	MF_EACH(frame, &frames->list) {
		struct mf_pypy_code *code =
			frame->code ? frame->code :
				      mf_pypy_code_with_id(&reading->pypy->codes, &reading->heap, frame->id);
		if (!code)
			add_result(reading->copy,
				   (struct mf_python_frame){ .gap = GAP_UNKNOWN_FRAME, .anchor = frame->entry });
		else if (!code->hidden)
			add_result(reading->copy, (struct mf_python_frame){
							  .function = code->function,
							  .file = code->file,
							  .line = mf_pypy_code_line(code, frame->position),
							  .jit_run = frame->execution != MF_PYPY_INTERPRETED,
							  .inlined = frame->execution == MF_PYPY_INLINED,
							  .line_approximate = frame->is_running,
							  .anchor = frame->entry,
						  });
	}
}

static void read_frames(struct reading *reading)
{
	struct mf_pypy_copy *copy = reading->copy;
	struct mf_pypy_frames *frames = &reading->pypy->frames;
	const char *gap = read_entries(reading);
	// Only unwinding finds where a trace's callee has saved its link register.
	copy->needs_native_frames = MF_HAS_LINK_REGISTER && copy->bases.count && !reading->native;
	if (copy->needs_native_frames)
		return;
	if (gap)
		add_result(copy, (struct mf_python_frame){ .gap = gap });
	frames->list.count = 0;
	for (size_t i = 0; i < copy->entries.count; i++) {
		const struct mf_pypy_entry *entry = &copy->entries.items[i];
		if (entry->is_compiled)
			add_compiled_entry(reading, i);
		else
			mf_pypy_frames_add(frames, &reading->heap,
					   (struct mf_pypy_frame){
						   .id = entry->value, .position = MF_PYPY_NO_POSITION, .entry = i });
	}
	while (reading->settled < frames->list.count && !frames->list.items[reading->settled].is_running)
		reading->settled++;
	if (reading->heap.failed)
		copy->doubts |= MF_DOUBT_HEAP_UNREADABLE;
	// Without the chain there are still the names. The chain is matched from the outer end, so the shadow stack's
	// outer end must be there.
	if (frames->list.count && !gap && !complete_from_chain(reading) && reading->settled > 1)
		copy->doubts |= MF_DOUBT_PYTHON_GAP;
	name_frames(reading);
}

static void forget_code(struct mf_pypy *pypy)
{
	mf_pypy_blocks_forget(&pypy->blocks);
	mf_pypy_codes_forget(&pypy->codes);
}

void mf_pypy_read_stack(struct mf_pypy *pypy, const struct mf_captured_thread *captured, struct mf_snapshot *snapshot,
			struct mf_pypy_copy *ret)
{
	const struct mf_pypy_description *description = &pypy->description;
	*ret = (struct mf_pypy_copy){ .entries = ret->entries, .frames = ret->frames, .bases = ret->bases };
	ret->entries.count = ret->frames.count = ret->bases.count = 0;
	const struct mf_pypy_thread *thread =
		mf_pypy_threads_find(&pypy->threads, description, snapshot, captured->inner_tid);
	if (!thread) {
		ret->doubts = pypy->threads.are_all_known ? 0 : MF_DOUBT_THREAD_LIST_BROKEN;
		return;
	}
	if (pypy->codes.by_id.count > MAX_REMEMBERED_CODES || pypy->blocks.known.count > MAX_REMEMBERED_BLOCKS)
		forget_code(pypy);
	mf_pypy_chain_begin_instant(&pypy->chain);
	ret->holds_gil = description->gil && mf_snapshot_word_or_zero(snapshot, description->gil) == thread->descriptor;
	ret->runs_python = ret->holds_gil || !description->gil;

	// Only the holder of the GIL changes the heap.
	bool is_steady = ret->holds_gil || mf_pypy_thread_is_alone(thread, description, snapshot);
	pypy->reads = (struct mf_pypy_reads){ .list = pypy->reads.list };
	pypy->reads.list.count = 0;
	struct reading reading = {
		.pypy = pypy,
		.registers = &captured->position.registers,
		.thread = thread,
		.heap = { description, snapshot, is_steady ? NULL : &pypy->reads, false },
		.copy = ret,
		.native = captured->native,
		.native_left = captured->native ? captured->native->frames.count : 0,
	};
	uint64_t learned = pypy->codes.learned;
	read_frames(&reading);
	if (!is_steady && !ret->needs_native_frames && !mf_pypy_reads_hold(&reading.heap, &pypy->second_reading)) {
		if (pypy->codes.learned != learned)
			forget_code(pypy);
		ret->doubts |= MF_DOUBT_HEAP_CHANGED;
	}
}
