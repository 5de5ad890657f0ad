#include "runtime/pypy/activation.h"

#include "runtime/pypy/delegation.h"
#include "runtime/pypy/enclosing_calls.h"

#define MAX_GUARDS_ASKED 32

// A bridge inherits the scopes of the point where its guard stands, but resumes where an earlier guard did. The
// bridge's own guards know how many frames there really are.
static int64_t find_correction(const struct mf_pypy_trace_point *point)
{
	struct mf_pypy_block *block = point->block;
	if (block->has_correction || !block->is_bridge)
		return block->correction;
	int64_t least = INT64_MAX;
	MF_EACH(guard, &block->guards) {
		const struct mf_pypy_resume *resume = mf_pypy_resume_at(point, guard);
		least = MF_MIN(least, mf_pypy_surplus_at(block, guard->offset, resume));
	}
	block->correction = least == INT64_MAX ? 0 : least;
	block->has_correction = !point->heap->failed;
	return block->correction;
}

static void add_live_scopes(const struct mf_pypy_trace_point *point, struct mf_pypy_frames *frames)
{
	const struct mf_pypy_block *block = point->block;
	int64_t inherited = mf_pypy_depth_at(block, point->offset).inherited + find_correction(point);
	struct mf_pypy_guard *earlier = inherited > 0 && block->guards.count ?
						&block->guards.items[point->next_guard - (point->next_guard > 0)] :
						NULL;
	const struct mf_pypy_resume *resume = earlier ? mf_pypy_resume_at(point, earlier) : NULL;
	for (size_t i = 0; (int64_t)i < inherited; i++)
		mf_pypy_frames_add(frames, point->heap,
				   mf_pypy_frame_of(resume && i < resume->count ? resume->entered[i].code : NULL,
						    MF_PYPY_NO_POSITION));
	MF_EACH(scope, &block->scopes)
		if (scope->start && mf_pypy_scope_is_live(scope, point->offset))
			mf_pypy_frames_add(frames, point->heap,
					   (struct mf_pypy_frame){ .id = scope->id, .position = MF_PYPY_NO_POSITION });
}

static void borrow_position(struct mf_pypy_frame *frame, int64_t position)
{
	if (frame->position == MF_PYPY_NO_POSITION && position != MF_PYPY_NOT_STARTED)
		frame->position = position;
}

// Traces have no table of lines, so each frame gets the position that it has at the nearest guard where the
// frame makes the same call.
static void borrow_positions(const struct mf_pypy_trace_point *point, struct mf_pypy_frame *root,
			     struct mf_pypy_frame *inlined, size_t count)
{
	const struct mf_pypy_frame *innermost = count ? &inlined[count - 1] : root;
	struct mf_pypy_guard *guard;
	for (size_t rank = 0; rank < MAX_GUARDS_ASKED && innermost->position == MF_PYPY_NO_POSITION &&
			      (guard = mf_pypy_nearest_guard(point, rank));
	     rank++) {
		const struct mf_pypy_resume *resume = mf_pypy_resume_at(point, guard);
		size_t same = 0;
		for (; same < count && same < resume->count; same++) {
			struct mf_pypy_code *code = resume->entered[same].code;
			if (!inlined[same].id && !inlined[same].is_lost && code)
				inlined[same].id = code->id;
			if (code && code->id != inlined[same].id)
				break;
		}
		if (same || !count)
			borrow_position(root, resume->root_position);
		for (size_t i = 0; i < same && (i + 1 < same || same == count); i++)
			borrow_position(&inlined[i], resume->entered[i].position);
	}
}

bool mf_pypy_add_activation(struct mf_pypy_frames *frames, struct mf_pypy_trace_point point)
{
	const struct mf_pypy_block *block = point.block;
	mf_pypy_move_to_main_line(&point);
	struct mf_pypy_guard *guard = mf_pypy_nearest_guard(&point, 0);
	const struct mf_pypy_resume *resume = guard ? mf_pypy_resume_at(&point, guard) : NULL;
	bool is_in_call = resume && resume->guard_kind == MF_PYPY_CALL_GUARD && guard->offset >= point.offset &&
			  guard->call_start < point.offset;
	uint64_t root_id = block->scopes.count && !block->scopes.items[0].start ? block->scopes.items[0].id : 0;
	bool has_root = frames->list.count && (resume ? resume->has_root : root_id != 0);

	size_t first = frames->list.count;
	for (size_t i = 0; is_in_call && i < resume->count; i++)
		mf_pypy_frames_add(frames, point.heap,
				   mf_pypy_frame_of(resume->entered[i].code, resume->entered[i].position));
	if (!is_in_call && mf_pypy_scopes_show_inlining) {
		add_live_scopes(&point, frames);
		mf_pypy_add_delegating_frames(&point, frames, first);
	} else if (!is_in_call) {
		mf_pypy_add_enclosing_calls(&point, frames);
	}
	for (size_t i = first; i < frames->list.count; i++) {
		struct mf_pypy_frame *frame = &frames->list.items[i];
		// If the frame object was made for a callee that runs elsewhere, a younger entry
		// tells how the callee runs.
		bool is_callee = is_in_call && i + 1 == frames->list.count && !resume->entered[i - first].is_virtual;
		frame->execution = is_callee ? MF_PYPY_INTERPRETED : MF_PYPY_INLINED;
		frame->entry = point.entry;
		frame->is_running = !is_in_call;
	}

	struct mf_pypy_frame no_root = { 0 };
	struct mf_pypy_frame *root = has_root ? &frames->list.items[first - 1] : &no_root;
	root->id = root->id ? root->id : root_id;
	root->position = is_in_call ? resume->root_position : MF_PYPY_NO_POSITION;
	root->execution = MF_PYPY_COMPILED;
	root->entry = point.entry;
	root->is_running = !is_in_call;
	if (!is_in_call)
		borrow_positions(&point, root, frames->list.items + first, frames->list.count - first);
	return is_in_call || mf_pypy_scopes_show_inlining;
}
