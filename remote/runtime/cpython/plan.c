#include "runtime/cpython/plan.h"

#include "runtime/cpython/collector.h"
#include "runtime/cpython/entry_window.h"
#include "runtime/cpython/keys.h"

// A new thread claims its thread state before it has run for this long.
#define TIME_TO_CLAIM MF_MILLISECOND
// What a search has found is trusted for 2^28 ns at most, and only if the search was long: a list can change and still
// begin as it did.
#define SEARCH_LIFE_BITS 28
#define LONG_SEARCH 16
// More would leave too few steps for the frames.
#define MAX_CFRAMES 4096

// The plan's own variables.
enum {
	INTERP = MF_PLAN_FIRST_FREE,
	OLDER_INTERP,
	SEARCH_KEY,
	FOUND,
	MATCHES,
	IS_RECALLED,
	TSTATE,
	OLDER_TSTATE,
	TSTATES_SEEN = OLDER_TSTATE + MF_PLAN_LIST_NOTES,
	CFRAME,
	CFRAMES_SEEN = CFRAME + MF_PLAN_LIST_NOTES,
	FRAME,
	CALLER = FRAME + MF_PLAN_LIST_NOTES + 1,
	FIRST_FRAME,
	CODE,
	IMPORT_CODE,
	TEXT, // MF_CODE_FIELDS of them
	KEY = TEXT + MF_CODE_FIELDS,
	STATE,
	SIZE,
	SCRATCH,
	VARIABLES_USED,
};
_Static_assert((int)VARIABLES_USED <= MF_PLAN_VARIABLES, "a plan has that many variables");

static void end_if_null(struct mf_plan *plan, uint8_t variable, mf_label end)
{
	mf_plan_branch(plan, MF_PLAN_IF_EQUAL, variable, mf_number(0), end);
}

static void repeat_unless_null(struct mf_plan *plan, uint8_t variable, mf_label start)
{
	mf_plan_branch(plan, MF_PLAN_IF_DIFFERENT, variable, mf_number(0), start);
}

static void limit_length(struct mf_plan *plan)
{
	mf_label is_short = mf_plan_label(plan);
	mf_plan_branch(plan, MF_PLAN_IF_BELOW, SIZE, mf_number(MF_MAX_STRING_LENGTH), is_short);
	mf_plan_do(plan, MF_PLAN_SET, SIZE, mf_number(MF_MAX_STRING_LENGTH));
	mf_plan_place(plan, is_short);
}

static void copy_bytes(struct mf_plan *plan, const struct mf_cpython_layout *layout, uint8_t object)
{
	mf_label end = mf_plan_label(plan);
	mf_plan_load(plan, SIZE, mf_variable_plus(object, layout->bytes.size), end);
	mf_plan_branch(plan, MF_PLAN_COPY, SIZE, mf_variable_plus(object, layout->bytes.data), end);
	mf_plan_place(plan, end);
}

// As mf_heap_locate_string reads it.
static void copy_string(struct mf_plan *plan, const struct mf_cpython_layout *layout, uint8_t object)
{
	if (!layout->unicode.state) {
		copy_bytes(plan, layout, object);
		return;
	}
	mf_label located = mf_plan_label(plan);
	mf_label end = mf_plan_label(plan);
	mf_plan_copy(plan, mf_variable(object), layout->unicode.ascii_size, end);
	mf_plan_field(plan, SIZE, layout->unicode.length);
	limit_length(plan);
	mf_plan_field(plan, STATE, layout->unicode.state);
	mf_plan_do(plan, MF_PLAN_SHIFT_RIGHT, STATE, mf_number(layout->unicode.kind_bit));
	mf_plan_do(plan, MF_PLAN_SET, SCRATCH, mf_variable(STATE));
	mf_plan_do(plan, MF_PLAN_AND, SCRATCH, mf_number(MF_STRING_KIND));
	mf_plan_do(plan, MF_PLAN_MULTIPLY, SIZE, mf_variable(SCRATCH));
	mf_plan_do(plan, MF_PLAN_AND, STATE, mf_number(MF_STRING_COMPACT | MF_STRING_ASCII));
	mf_plan_do(plan, MF_PLAN_SET, SCRATCH, mf_variable_plus(object, layout->unicode.ascii_size));
	mf_plan_branch(plan, MF_PLAN_IF_EQUAL, STATE, mf_number(MF_STRING_COMPACT | MF_STRING_ASCII), located);
	mf_plan_do(plan, MF_PLAN_SET, SCRATCH, mf_variable_plus(object, layout->unicode.compact_size));
	mf_plan_branch(plan, MF_PLAN_IF_EQUAL, STATE, mf_number(MF_STRING_COMPACT), located);
	mf_plan_load(plan, SCRATCH, mf_variable(SCRATCH), end);
	mf_plan_place(plan, located);
	mf_plan_branch(plan, MF_PLAN_COPY, SIZE, mf_variable(SCRATCH), end);
	mf_plan_place(plan, end);
}

// Right after the code's name was copied.
static void note_import_code(struct mf_plan *plan)
{
	static const char name[] = MF_IMPORT_FUNCTION;
	const uint32_t length = sizeof name - 1;
	const uint32_t offsets[] = { 0, length - (uint32_t)MF_WORD };
	mf_label end = mf_plan_label(plan);
	mf_plan_branch(plan, MF_PLAN_IF_DIFFERENT, SIZE, mf_number(length), end);
	MF_EACH_IN(offset, offsets) {
		mf_plan_field(plan, SCRATCH, *offset);
		mf_plan_branch(plan, MF_PLAN_IF_DIFFERENT, SCRATCH,
			       mf_number(mf_load_word((const unsigned char *)name + *offset)), end);
	}
	mf_plan_do(plan, MF_PLAN_SET, IMPORT_CODE, mf_variable(CODE));
	mf_plan_place(plan, end);
}

// Once in each copy, however many frames run the code. Its texts are left out if the memo has its fingerprint.
static void copy_code(struct mf_plan *plan, const struct mf_cpython_layout *layout, mf_label end)
{
	mf_label needs_texts = mf_plan_label(plan);
	mf_plan_branch(plan, MF_PLAN_IF_SEEN, MF_PLAN_ZERO, mf_variable(CODE), end);
	struct mf_code_fields fields = mf_code_fields(layout);
	uint32_t last = layout->code.firsttraceable;
	MF_EACH_IN(offset, fields.offsets)
		last = MF_MAX(last, *offset);
	mf_plan_copy(plan, mf_variable(CODE), last + MF_WORD, end);
	mf_plan_do(plan, MF_PLAN_SET, KEY, mf_variable(CODE));
	for (uint8_t i = 0; i < (uint8_t)MF_CODE_FIELDS; i++) {
		mf_plan_field(plan, TEXT + i, fields.offsets[i]);
		mf_plan_do(plan, MF_PLAN_MIX, KEY, mf_variable(TEXT + i));
	}
	mf_plan_do(plan, MF_PLAN_MIX, KEY, mf_variable(MF_PLAN_SERIAL));
	mf_plan_branch(plan, MF_PLAN_RECALL, SCRATCH, mf_variable(KEY), needs_texts);
	mf_plan_jump(plan, end);
	mf_plan_place(plan, needs_texts);
	copy_string(plan, layout, TEXT + MF_CODE_NAME);
	note_import_code(plan);
	copy_string(plan, layout, TEXT + MF_CODE_FILE);
	copy_bytes(plan, layout, TEXT + MF_CODE_LINES);
}

// On a free-threaded build, the address of the thread's own copy of the bytecode.
static void copy_bytecode_address(struct mf_plan *plan, const struct mf_cpython_layout *layout)
{
	mf_label end = mf_plan_label(plan);
	mf_plan_masked_field(plan, SIZE, layout->frame.tlbc_index, UINT32_MAX);
	end_if_null(plan, SIZE, end);
	mf_plan_do(plan, MF_PLAN_MULTIPLY, SIZE, mf_number(MF_WORD));
	mf_plan_load(plan, SCRATCH, mf_variable_plus(CODE, layout->code.tlbc), end);
	mf_plan_do(plan, MF_PLAN_ADD, SCRATCH, mf_variable(SIZE));
	mf_plan_copy(plan, mf_variable_plus(SCRATCH, MF_TLBC_ENTRIES), MF_WORD, end);
	mf_plan_place(plan, end);
}

static void copy_frames(struct mf_plan *plan, const struct mf_cpython_layout *layout)
{
	mf_label has_code = mf_plan_label(plan);
	mf_label end = mf_plan_label(plan);
	mf_label next = mf_plan_follow(plan, FRAME, mf_frame_header_size(layout), layout->frame.previous, end);
	if (layout->frame_style == MF_FRAMES_SHIMS) {
		mf_plan_masked_field(plan, SCRATCH, layout->frame.owner, UINT8_MAX);
		mf_plan_branch(plan, MF_PLAN_IF_BELOW, SCRATCH, mf_number(MF_OWNED_BY_EVALUATOR), has_code);
		mf_plan_jump(plan, next);
	}
	mf_plan_place(plan, has_code);
	mf_plan_masked_field(plan, CODE, layout->frame.code, mf_untag(UINT64_MAX));
	if (layout->code.tlbc)
		copy_bytecode_address(plan, layout);
	copy_code(plan, layout, next);
	mf_plan_jump(plan, next);
	mf_plan_place(plan, end);
}

// A second pass over the frames, so that a stack with no import pays nothing for each frame.
static void copy_import_names(struct mf_plan *plan, const struct mf_cpython_layout *layout)
{
	mf_label end = mf_plan_label(plan);
	end_if_null(plan, IMPORT_CODE, end);
	mf_plan_do(plan, MF_PLAN_SET, FRAME, mf_variable(FIRST_FRAME));
	mf_label next = mf_plan_follow(plan, FRAME, layout->frame.locals + MF_WORD, layout->frame.previous, end);
	mf_plan_masked_field(plan, CODE, layout->frame.code, mf_untag(UINT64_MAX));
	mf_plan_branch(plan, MF_PLAN_IF_DIFFERENT, CODE, mf_variable(IMPORT_CODE), next);
	mf_plan_masked_field(plan, TEXT, layout->frame.locals, mf_untag(UINT64_MAX));
	copy_string(plan, layout, TEXT);
	mf_plan_jump(plan, next);
	mf_plan_place(plan, end);
}

static void copy_cframes(struct mf_plan *plan, const struct mf_cpython_layout *layout)
{
	mf_label end = mf_plan_label(plan);
	uint64_t size = MF_MAX(layout->cframe.previous, layout->cframe.current_frame) + MF_WORD;
	if (!layout->tstate.frame) {
		mf_plan_do(plan, MF_PLAN_SET, FRAME, mf_number(0));
		mf_plan_load(plan, FRAME, mf_variable_plus(CFRAME, layout->cframe.current_frame), end);
	}
	mf_label next = mf_plan_follow(plan, CFRAME, size, layout->cframe.previous, end);
	// From 3.12 they matter only while a call is starting.
	mf_plan_branch(plan, MF_PLAN_IF_BELOW, CFRAMES_SEEN,
		       mf_number(layout->frame_style == MF_FRAMES_SHIMS ? 2 : MAX_CFRAMES), next);
	mf_plan_place(plan, end);
}

static uint64_t tstate_size(const struct mf_cpython_layout *layout)
{
	const uint32_t offsets[] = {
		layout->tstate.next,   layout->tstate.interp,		layout->tstate.thread_id,
		layout->tstate.frame,  layout->tstate.cframe,		layout->tstate.base_frame,
		layout->tstate.status, layout->tstate.native_thread_id, layout->tstate.context_ver
	};
	uint32_t last = 0;
	MF_EACH_IN(offset, offsets)
		last = MF_MAX(last, *offset);
	return last + MF_WORD;
}

// With the word that tells of a collection as the last copy. Whole pages are copied, as the stack may end early.
static void copy_collectors_stack(struct mf_plan *plan)
{
	_Static_assert(MF_COLLECTOR_REACH + MF_PAGE_SIZE <= UINT16_MAX, "one step can copy that much");
	mf_label end = mf_plan_label(plan);
	mf_plan_masked_field(plan, SCRATCH, 0, UINT32_MAX);
	end_if_null(plan, SCRATCH, end);
	mf_plan_do(plan, MF_PLAN_SET, SCRATCH, mf_variable(MF_PLAN_SP));
	mf_plan_do(plan, MF_PLAN_AND, SCRATCH, mf_number(-MF_PAGE_SIZE));
	mf_plan_copy(plan, mf_variable(SCRATCH), MF_COLLECTOR_REACH + MF_PAGE_SIZE, end);
	mf_plan_place(plan, end);
}

static struct mf_operand before_collecting(const struct mf_cpython_build *build, uint64_t distance)
{
	const struct mf_cpython_layout *layout = &build->layout;
	return layout->interp.gc_collecting ? mf_variable_plus(INTERP, layout->interp.gc_collecting - distance) :
					      mf_number(build->runtime + layout->runtime.gc_collecting - distance);
}

// What mf_collection_key reads, and then the word that tells of a collection.
static void copy_collectors_state(struct mf_plan *plan, const struct mf_cpython_build *build)
{
	if (mf_has_gc_stats_in_place(&build->layout)) {
		mf_plan_copy(plan, before_collecting(build, MF_GC_STATS_SIZE), MF_GC_STATS_SIZE, MF_NEXT_STEP);
	} else {
		mf_plan_load(plan, SCRATCH, before_collecting(build, MF_WORD), MF_NEXT_STEP);
		mf_plan_copy(plan, mf_variable_plus(SCRATCH, mf_gc_update_count_offset(&build->layout)),
			     sizeof(uint32_t), MF_NEXT_STEP);
	}
	mf_plan_copy(plan, before_collecting(build, 0), MF_WORD, MF_NEXT_STEP);
}

static void copy_gil_and_collector(struct mf_plan *plan, const struct mf_cpython *python)
{
	const struct mf_cpython_build *build = &python->build;
	const struct mf_cpython_layout *layout = &build->layout;
	if (python->runtime.info.shows_collections)
		copy_collectors_state(plan, build);
	if (python->runtime.info.shows_collections && python->context.wants_readable_names &&
	    python->context.is_python_only)
		copy_collectors_stack(plan);
	if (layout->gil_style == MF_GIL_CURRENT_THREAD) {
		mf_plan_copy(plan, mf_number(build->current_tstate), MF_WORD, MF_NEXT_STEP);
		return;
	}
	if (layout->gil_style == MF_GIL_IN_RUNTIME)
		mf_plan_do(plan, MF_PLAN_SET, SCRATCH, mf_number(build->runtime + layout->runtime.gil));
	else
		mf_plan_load(plan, SCRATCH, mf_variable_plus(INTERP, layout->interp.gil), MF_NEXT_STEP);
	mf_plan_copy(plan, mf_variable(SCRATCH), MF_MAX(layout->gil.locked, layout->gil.last_holder) + MF_WORD,
		     MF_NEXT_STEP);
}

// While a call is starting, its own _PyCFrame may lead astray, and the true frames are those of the next one.
static void find_caller_in_entry_window(struct mf_plan *plan, const struct mf_cpython_build *build)
{
	mf_label is_starting = mf_plan_label(plan);
	mf_label end = mf_plan_label(plan);
	mf_plan_do(plan, MF_PLAN_SET, SCRATCH, mf_variable_plus(MF_PLAN_PC, -build->evaluator.start));
	mf_plan_branch(plan, MF_PLAN_IF_BELOW, SCRATCH, mf_number(MF_MAX_PROLOGUE_LENGTH), is_starting);
	mf_plan_jump(plan, end);
	mf_plan_place(plan, is_starting);
	mf_plan_load(plan, SCRATCH, mf_variable_plus(CFRAME, build->layout.cframe.previous), end);
	mf_plan_load(plan, CALLER, mf_variable_plus(SCRATCH, build->layout.cframe.current_frame), end);
	mf_plan_place(plan, end);
}

// With the thread state as the last copy. The frames come last, as they may use up all the steps.
static void copy_thread(struct mf_plan *plan, const struct mf_cpython *python)
{
	const struct mf_cpython_build *build = &python->build;
	const struct mf_cpython_layout *layout = &build->layout;
	if (layout->tstate.frame)
		mf_plan_field(plan, FRAME, layout->tstate.frame);
	if (layout->tstate.cframe)
		mf_plan_field(plan, CFRAME, layout->tstate.cframe);
	mf_plan_mark(plan, mf_variable(TSTATE));
	copy_gil_and_collector(plan, python);
	mf_plan_do(plan, MF_PLAN_SET, CALLER, mf_number(0));
	if (!layout->tstate.frame)
		find_caller_in_entry_window(plan, build);
	if (layout->tstate.cframe)
		copy_cframes(plan, layout);
	mf_label next_chain = mf_plan_label(plan);
	mf_plan_place(plan, next_chain);
	mf_plan_do(plan, MF_PLAN_SET, FIRST_FRAME, mf_variable(FRAME));
	copy_frames(plan, layout);
	if (python->context.wants_readable_names)
		copy_import_names(plan, layout);
	mf_plan_do(plan, MF_PLAN_SET, FRAME, mf_variable(CALLER));
	mf_plan_do(plan, MF_PLAN_SET, CALLER, mf_number(0));
	repeat_unless_null(plan, FRAME, next_chain);
}

// New thread states go in at the head, so a search need not be repeated while the head stays as it is.
static void recall_search(struct mf_plan *plan, const struct mf_cpython_layout *layout, mf_label end)
{
	mf_label unknown = mf_plan_label(plan);
	mf_plan_do(plan, MF_PLAN_SET, IS_RECALLED, mf_number(false));
	mf_plan_copy(plan, mf_variable(OLDER_TSTATE), tstate_size(layout), unknown);
	mf_plan_field(plan, KEY, layout->tstate.next);
	end_if_null(plan, KEY, unknown);
	mf_plan_field(plan, SCRATCH, layout->tstate.thread_id);
	mf_plan_do(plan, MF_PLAN_SET, SEARCH_KEY, mf_variable(MF_PLAN_TIME));
	mf_plan_do(plan, MF_PLAN_SHIFT_RIGHT, SEARCH_KEY, mf_number(SEARCH_LIFE_BITS));
	const uint8_t facts[] = { MF_PLAN_SERIAL, MF_PLAN_TID, OLDER_TSTATE, KEY, SCRATCH };
	MF_EACH_IN(fact, facts)
		mf_plan_do(plan, MF_PLAN_MIX, SEARCH_KEY, mf_variable(*fact));
	mf_plan_branch(plan, MF_PLAN_RECALL, FOUND, mf_variable(SEARCH_KEY), unknown);
	end_if_null(plan, FOUND, end);
	mf_plan_do(plan, MF_PLAN_SET, OLDER_TSTATE, mf_variable(FOUND));
	mf_plan_do(plan, MF_PLAN_SET, IS_RECALLED, mf_number(true));
	mf_plan_place(plan, unknown);
}

static void end_search(struct mf_plan *plan, mf_label end)
{
	mf_label is_whole = mf_plan_label(plan);
	end_if_null(plan, OLDER_TSTATE, is_whole);
	// The library will miss this state too, and so not take the thread for one without Python.
	mf_plan_mark(plan, mf_variable(OLDER_TSTATE));
	mf_plan_jump(plan, end);
	mf_plan_place(plan, is_whole);
	mf_plan_branch(plan, MF_PLAN_IF_BELOW, TSTATES_SEEN, mf_number(LONG_SEARCH), end);
	mf_plan_branch(plan, MF_PLAN_IF_BELOW, MF_PLAN_RUN_TIME, mf_number(TIME_TO_CLAIM), end);
	mf_plan_do(plan, MF_PLAN_SHIFT_RIGHT, MATCHES, mf_number(1));
	mf_plan_branch(plan, MF_PLAN_IF_DIFFERENT, MATCHES, mf_number(0), end); // only one state can be remembered
	mf_plan_do(plan, MF_PLAN_REMEMBER, FOUND, mf_variable(SEARCH_KEY));
}

// For a state whose thread's descriptor is in SCRATCH, as mf_is_descriptor_of decides.
static void branch_if_own(struct mf_plan *plan, mf_label is_own)
{
	if (!MF_MAX_DESCRIPTOR_DEPTH) {
		mf_plan_branch(plan, MF_PLAN_IF_EQUAL, SCRATCH, mf_variable(MF_PLAN_THREAD_POINTER), is_own);
	} else {
		mf_plan_do(plan, MF_PLAN_MULTIPLY, SCRATCH, mf_number(UINT64_MAX));
		mf_plan_do(plan, MF_PLAN_ADD, SCRATCH, mf_variable(MF_PLAN_THREAD_POINTER));
		mf_plan_branch(plan, MF_PLAN_IF_BELOW, SCRATCH, mf_number(MF_MAX_DESCRIPTOR_DEPTH + 1), is_own);
	}
	if (MF_COPY_MAY_LACK_THREAD_POINTER) {
		// Only a main thread can lack it, and that has the oldest state.
		mf_label has_pointer = mf_plan_label(plan);
		mf_plan_branch(plan, MF_PLAN_IF_DIFFERENT, MF_PLAN_THREAD_POINTER, mf_number(0), has_pointer);
		end_if_null(plan, OLDER_TSTATE, is_own);
		mf_plan_place(plan, has_pointer);
	}
}

// Marks the thread's states in one interpreter, and a state that it may have borrowed.
static void copy_interpreter(struct mf_plan *plan, const struct mf_cpython *python, mf_label end)
{
	const struct mf_cpython_layout *layout = &python->build.layout;
	mf_label is_own = mf_plan_label(plan);
	mf_label go_on = mf_plan_label(plan);
	mf_label searched = mf_plan_label(plan);
	mf_plan_load(plan, OLDER_TSTATE, mf_variable_plus(INTERP, layout->interp.threads_head), end);
	recall_search(plan, layout, end);
	mf_plan_do(plan, MF_PLAN_SET, FOUND, mf_number(0));
	mf_plan_do(plan, MF_PLAN_SET, MATCHES, mf_number(0));
	mf_plan_do(plan, MF_PLAN_SET, TSTATE, mf_variable(OLDER_TSTATE));

	mf_label next = mf_plan_follow(plan, OLDER_TSTATE, tstate_size(layout), layout->tstate.next, searched);
	mf_plan_field(plan, SCRATCH, layout->tstate.thread_id);
	branch_if_own(plan, is_own);
	if (mf_lends_tstates(layout)) {
		end_if_null(plan, OLDER_INTERP, go_on);
		end_if_null(plan, OLDER_TSTATE, is_own);
	}
	mf_plan_jump(plan, go_on);
	mf_plan_place(plan, is_own);
	copy_thread(plan, python);
	mf_plan_branch(plan, MF_PLAN_IF_EQUAL, IS_RECALLED, mf_number(true), end);
	mf_plan_do(plan, MF_PLAN_SET, FOUND, mf_variable(TSTATE));
	mf_plan_do(plan, MF_PLAN_ADD, MATCHES, mf_number(1));
	mf_plan_place(plan, go_on);
	mf_plan_do(plan, MF_PLAN_SET, TSTATE, mf_variable(OLDER_TSTATE));
	mf_plan_jump(plan, next);
	mf_plan_place(plan, searched);
	end_search(plan, end);
}

void mf_cpython_write_plan(struct mf_runtime *runtime, struct mf_plan *plan)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	const struct mf_cpython_build *build = &python->build;
	mf_label next = mf_plan_label(plan);
	mf_label go_on = mf_plan_label(plan);
	mf_label end = mf_plan_label(plan);
	python->codes.memo = plan->memo;
	python->tstates.mark_owner = plan->mark_owner;
	mf_plan_do(plan, MF_PLAN_SET, IMPORT_CODE, mf_number(0));
	mf_plan_load(plan, OLDER_INTERP, mf_number(build->interpreters), end);
	mf_plan_place(plan, next);
	mf_plan_do(plan, MF_PLAN_SET, INTERP, mf_variable(OLDER_INTERP));
	mf_plan_load(plan, OLDER_INTERP, mf_variable_plus(INTERP, build->layout.interp.next), end);
	copy_interpreter(plan, python, go_on);
	mf_plan_place(plan, go_on);
	repeat_unless_null(plan, OLDER_INTERP, next);
	mf_plan_place(plan, end);
}
