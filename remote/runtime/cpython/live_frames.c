#include "runtime/cpython/live_frames.h"

#include "runtime/cpython/bytecode.h"
#include "runtime/cpython/chain.h"
#include "runtime/cpython/classes.h"
#include "runtime/thread_descriptor.h"

#define MAX_SHIMS_IN_A_ROW 64

enum { CO_COROUTINE = 0x80, CO_ITERABLE_COROUTINE = 0x100, CO_ASYNC_GENERATOR = 0x200 };
enum { IS_ENTRY_BEFORE_OWNER = 1 }; // in 3.11
enum { STATE_AFTER_POSITION = 12 }; // f_executing in 3.9, and f_state in 3.10
// In a thread state, the exception comes a few words before the thread's id. To 3.11 it is its class, a value that may
// be no instance yet, and its traceback.
enum { CLASS_BEFORE_ID_TO_3_10 = 88, CLASS_BEFORE_ID_IN_3_11 = 56, EXCEPTION_BEFORE_ID = 40 };
enum { TRACEBACK_IN_EXCEPTION = 24 }; // from 3.11; counted from the end of the object header
// A generator's states are in this order: not started, suspended, executing, ended.
enum { EXECUTING_TO_3_14 = 0, EXECUTING = 4 };

static uint64_t word_at(const struct mf_cpython *python, uint64_t address)
{
	uint64_t word;
	return mf_target_read(python->modules->target, address, &word, sizeof word) ? word : 0;
}

static struct mf_span field_at(uint64_t address, uint64_t size)
{
	return (struct mf_span){ address, address + size };
}

static bool read_header(const struct mf_cpython *python, uint64_t frame, unsigned char ret[MF_MAX_FRAME_HEADER])
{
	size_t size = mf_frame_header_size(&python->build.layout);
	return frame && frame % MF_WORD == 0 && size <= MF_MAX_FRAME_HEADER &&
	       mf_target_read(python->modules->target, frame, ret, size);
}

// The frame itself or the next older one that runs Python. 0 if there is none, or `frame` is garbage.
static uint64_t skip_shims(const struct mf_cpython *python, uint64_t frame)
{
	const struct mf_cpython_layout *layout = &python->build.layout;
	unsigned char header[MF_MAX_FRAME_HEADER];
	for (int i = 0; i < MAX_SHIMS_IN_A_ROW && read_header(python, frame, header); i++) {
		uint64_t code = mf_untag(mf_load_word(header + layout->frame.code));
		if (layout->frame_style != MF_FRAMES_SHIMS ||
		    (header[layout->frame.owner] < MF_OWNED_BY_EVALUATOR && code != python->build.none))
			return word_at(python, code + layout->object.type) == python->build.code_type ? frame : 0;
		frame = mf_load_word(header + layout->frame.previous);
	}
	return 0;
}

// A thread that meets a trap mostly holds the first interpreter's GIL, which saves a search.
static uint64_t last_gil_holder(const struct mf_cpython *python)
{
	const struct mf_cpython_build *build = &python->build;
	if (build->layout.free_threaded)
		return 0;
	uint64_t gil = build->layout.gil_style == MF_GIL_IN_RUNTIME ?
			       build->runtime + build->layout.runtime.gil :
			       word_at(python, word_at(python, build->interpreters) + build->layout.interp.gil);
	return (int32_t)word_at(python, gil + build->layout.gil.locked) > 0 ?
		       word_at(python, gil + build->layout.gil.last_holder) :
		       0;
}

static uint64_t find_tstate(struct mf_cpython *python, uint64_t thread_pointer)
{
	uint64_t found = last_gil_holder(python);
	if (found &&
	    mf_is_descriptor_of(word_at(python, found + python->build.layout.tstate.thread_id), thread_pointer))
		return found;
	found = 0;
	python->tstates.outdated = true;
	mf_tstates_refresh(&python->tstates, python->modules->target);
	// With subinterpreters a thread has several states, of which one runs at a time.
	MF_EACH(tstate, &python->tstates.known.all)
		if (mf_is_descriptor_of(tstate->thread_id, thread_pointer) &&
		    (!found || mf_tstate_runs_python(&python->build, &python->tstates.present, tstate)))
			found = tstate->address;
	return found;
}

static uint64_t exception_field(const struct mf_cpython_layout *layout, uint64_t tstate)
{
	return tstate + layout->tstate.thread_id -
	       (layout->version <= MF_PYTHON(3, 10) ? CLASS_BEFORE_ID_TO_3_10 :
		layout->version == MF_PYTHON(3, 11) ? CLASS_BEFORE_ID_IN_3_11 :
						      EXCEPTION_BEFORE_ID);
}

bool mf_cpython_read_thread(struct mf_runtime *runtime, uint64_t thread_pointer, struct mf_live_thread *ret)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	const struct mf_cpython_layout *layout = &python->build.layout;
	uint64_t tstate = find_tstate(python, thread_pointer);
	*ret = (struct mf_live_thread){ tstate, .runs_in_parallel = layout->free_threaded };
	if (!tstate)
		return false;
	if (layout->tstate.frame) {
		ret->current_field = field_at(tstate + layout->tstate.frame, MF_WORD);
	} else {
		ret->level_field = field_at(tstate + layout->tstate.cframe, MF_WORD);
		uint64_t cframe = word_at(python, ret->level_field.start);
		ret->current_field = field_at(cframe + layout->cframe.current_frame, MF_WORD);
		ret->level = cframe == tstate + layout->tstate.root_cframe ? UINT64_MAX : cframe;
	}
	ret->current = word_at(python, ret->current_field.start);
	ret->top = skip_shims(python, ret->current);
	ret->has_exception = word_at(python, exception_field(layout, tstate));
	return true;
}

static void read_life(const struct mf_cpython *python, const unsigned char *header, struct mf_live_frame *frame)
{
	const struct mf_cpython_layout *layout = &python->build.layout;
	enum { CO_GENERATOR = 0x20, AWAITABLE = CO_COROUTINE | CO_ITERABLE_COROUTINE | CO_ASYNC_GENERATOR };
	uint64_t flags = word_at(python, frame->code + layout->code.flags);
	if (!(flags & (CO_GENERATOR | AWAITABLE)))
		return;
	frame->is_coroutine = flags & AWAITABLE;
	if (layout->frame_style == MF_FRAMES_OBJECTS) {
		frame->life_field = field_at(frame->address + layout->frame.generator, MF_WORD);
		frame->life = mf_load_word(header + layout->frame.generator) ? MF_FRAME_RUNS : MF_FRAME_HAS_ENDED;
	} else if (header[layout->frame.owner] == MF_OWNED_BY_GENERATOR) {
		frame->life_field = field_at(frame->address - layout->generator.frame + layout->generator.state, 1);
		int8_t state = (int8_t)word_at(python, frame->life_field.start);
		int executing = layout->version <= MF_PYTHON(3, 14) ? EXECUTING_TO_3_14 : EXECUTING;
		frame->life = state < executing ? MF_FRAME_IS_SUSPENDED :
			      state > executing ? MF_FRAME_HAS_ENDED :
						  MF_FRAME_RUNS;
	}
}

static void read_position(const struct mf_cpython *python, const unsigned char *header, struct mf_live_frame *frame)
{
	const struct mf_cpython_layout *layout = &python->build.layout;
	uint64_t field = frame->address + layout->frame.instruction;
	if (layout->frame_style == MF_FRAMES_OBJECTS) {
		int32_t position = mf_load_int32(header + layout->frame.instruction);
		frame->bytecode = word_at(python, mf_bytecode_field(layout, frame->code)) + layout->bytes.data;
		frame->unit = position < 0 || layout->version > MF_PYTHON(3, 9) ? position : position / MF_UNIT_SIZE;
		frame->position_field = field_at(field, sizeof position);
		frame->state_field = field_at(field + STATE_AFTER_POSITION, 1);
		return;
	}
	uint32_t copy = layout->code.tlbc ? (uint32_t)mf_load_int32(header + layout->frame.tlbc_index) : 0;
	frame->bytecode = copy ? word_at(python, word_at(python, frame->code + layout->code.tlbc) + MF_TLBC_ENTRIES +
							 copy * MF_WORD) :
				 frame->code + layout->code.bytecode;
	frame->unit = (int64_t)(mf_load_word(header + layout->frame.instruction) - frame->bytecode) / MF_UNIT_SIZE;
	frame->position_field = field_at(field, MF_WORD);
}

bool mf_cpython_read_frame(struct mf_runtime *runtime, uint64_t address, struct mf_live_frame *ret)
{
	const struct mf_cpython *python = (struct mf_cpython *)runtime;
	const struct mf_cpython_layout *layout = &python->build.layout;
	unsigned char header[MF_MAX_FRAME_HEADER];
	*ret = (struct mf_live_frame){ .address = address };
	if (!read_header(python, address, header))
		return false;
	ret->code = mf_untag(mf_load_word(header + layout->frame.code));
	ret->previous = mf_load_word(header + layout->frame.previous);
	ret->caller = skip_shims(python, ret->previous);
	ret->ends_level =
		layout->frame_style == MF_FRAMES_CFRAMES && header[layout->frame.owner - IS_ENTRY_BEFORE_OWNER];
	read_position(python, header, ret);
	read_life(python, header, ret);
	return true;
}

static bool read_class_name(struct mf_heap heap, uint64_t class, struct mf_raised *ret)
{
	return mf_heap_read_c_string(heap, mf_heap_field(heap, class, MF_TP_NAME), ret->class_name,
				     sizeof ret->class_name);
}

// A class of C has its module in its name, and a class of Python does not. So only the last parts are compared.
static bool descends_from(struct mf_heap heap, uint64_t class, const char *name)
{
	struct mf_raised named;
	uint64_t base;
	for (size_t i = 0; (base = mf_class_in_order(heap, class, i)); i++)
		if (read_class_name(heap, base, &named) &&
		    strcmp(mf_last_name(named.class_name), mf_last_name(name)) == 0)
			return true;
	return false;
}

bool mf_cpython_read_raised(struct mf_runtime *runtime, const struct mf_live_thread *thread, const char *class_name,
			    struct mf_raised *ret)
{
	const struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, python->modules->target);
	struct mf_heap heap = { &python->build.layout, &memory, 0 };
	uint64_t field = exception_field(heap.layout, thread->address);
	uint64_t class = word_at(python, field);
	uint64_t traceback;
	if (heap.layout->version <= MF_PYTHON(3, 11)) {
		ret->object = word_at(python, field + MF_WORD);
		traceback = word_at(python, field + 2 * MF_WORD);
	} else {
		ret->object = class;
		class = mf_heap_type_of(heap, ret->object);
		traceback = mf_heap_field(heap, ret->object, TRACEBACK_IN_EXCEPTION);
	}
	ret->is_new = !traceback || traceback == python->build.none;
	ret->is_instance = mf_heap_type_of(heap, ret->object) == class;
	bool matches = descends_from(heap, class, class_name) && read_class_name(heap, class, ret);
	mf_snapshot_free(&memory);
	return matches;
}
