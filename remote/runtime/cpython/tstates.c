#include "runtime/cpython/tstates.h"

#include "runtime/thread_descriptor.h"

#define MAX_INTERPRETERS 10000
#define MAX_TSTATES 100000
// How many thread states we expect to be made between a refresh and a copy, at the very most.
#define MAX_NEW_TSTATES 32

enum { STATUS_ACTIVE = 1 << 4 };

static bool has_frames(struct mf_heap heap, uint64_t tstate)
{
	const struct mf_cpython_layout *layout = heap.layout;
	if (!layout->tstate.frame)
		return mf_heap_word(heap, tstate + layout->tstate.cframe) != tstate + layout->tstate.root_cframe;
	uint64_t frame = mf_heap_word(heap, tstate + layout->tstate.frame);
	return frame && !(layout->tstate.base_frame && frame == mf_heap_word(heap, tstate + layout->tstate.base_frame));
}

static bool may_be_lent(struct mf_heap heap, uint64_t interp, uint64_t tstate)
{
	return mf_lends_tstates(heap.layout) && !mf_heap_word(heap, tstate + heap.layout->tstate.next) &&
	       mf_heap_word(heap, interp + heap.layout->interp.next);
}

// False if `address` is no thread state of that interpreter, or no longer.
static bool read_tstate(struct mf_heap heap, uint64_t interp, uint64_t address, struct mf_tstate *ret)
{
	const struct mf_cpython_layout *layout = heap.layout;
	if (!address || mf_heap_word(heap, address + layout->tstate.interp) != interp)
		return false;
	*ret = (struct mf_tstate){
		.address = address,
		.interp = interp,
		.thread_id = mf_heap_word(heap, address + layout->tstate.thread_id),
		.had_no_frames = !has_frames(heap, address),
		.may_be_lent = may_be_lent(heap, interp, address),
	};
	// The descriptor goes first: early releases leave native_thread_id as it was before a fork.
	ret->tid = mf_descriptor_tid(heap.memory, ret->thread_id);
	if (!ret->tid && layout->tstate.native_thread_id)
		ret->tid = (pid_t)mf_heap_word(heap, address + layout->tstate.native_thread_id);
	return true;
}

static struct mf_list_head read_head(struct mf_heap heap, uint64_t interp)
{
	struct mf_list_head head = { .interp = interp,
				     .first = mf_heap_word(heap, interp + heap.layout->interp.threads_head) };
	if (head.first) {
		head.second = mf_heap_word(heap, head.first + heap.layout->tstate.next);
		head.first_thread = mf_heap_word(heap, head.first + heap.layout->tstate.thread_id);
	}
	return head;
}

static bool lists_are_unchanged(const struct mf_tstates *tstates, struct mf_heap heap)
{
	uint64_t first = tstates->heads.count ? tstates->heads.items[0].interp : 0;
	if (mf_heap_word(heap, tstates->build->interpreters) != first)
		return false;
	MF_EACH(head, &tstates->heads) {
		struct mf_list_head now = read_head(heap, head->interp);
		if (memcmp(&now, head, sizeof now) != 0)
			return false;
	}
	return true;
}

// False if a list changed while we walked it, or memory ran out.
static bool walk_lists(struct mf_tstates *tstates, struct mf_heap heap)
{
	bool whole = true;
	tstates->known.all.count = tstates->heads.count = 0;
	for (uint64_t interp = mf_heap_word(heap, tstates->build->interpreters);
	     interp && tstates->heads.count < MAX_INTERPRETERS;
	     interp = mf_heap_word(heap, interp + heap.layout->interp.next)) {
		struct mf_list_head head = read_head(heap, interp);
		if (!mf_vec_push(&tstates->heads, head))
			return false;
		uint64_t address = head.first;
		struct mf_tstate tstate;
		while (tstates->known.all.count < MAX_TSTATES && read_tstate(heap, interp, address, &tstate) &&
		       mf_vec_push(&tstates->known.all, tstate))
			address = mf_heap_word(heap, address + heap.layout->tstate.next);
		whole &= !address;
	}
	return whole;
}

void mf_tstates_refresh(struct mf_tstates *tstates, struct mf_target *target)
{
	enum { WALK_TRIES = 3 };
	struct mf_heap heap = { &tstates->build->layout, &tstates->present, 0 };
	for (int try = 0; try < WALK_TRIES; try++) {
		mf_snapshot_cache_forecast(heap.memory, target, &tstates->forecast);
		tstates->outdated |= !lists_are_unchanged(tstates, heap);
		mf_snapshot_update_forecast(heap.memory, &tstates->forecast);
		tstates->outdated = tstates->outdated && !walk_lists(tstates, heap);
		if (!tstates->outdated)
			return;
	}
}

void mf_tstates_free(struct mf_tstates *tstates)
{
	mf_vec_free(&tstates->known.all);
	mf_vec_free(&tstates->heads);
	mf_snapshot_free(&tstates->present);
	mf_vec_free(&tstates->forecast.pages);
}

static bool belongs_to(const struct mf_tstate *tstate, const struct mf_captured_thread *thread)
{
	if (thread->position.thread_pointer)
		return mf_is_descriptor_of(tstate->thread_id, thread->position.thread_pointer);
	return tstate->tid == thread->inner_tid;
}

static bool select_once(struct mf_tstate_list *selected, const struct mf_tstate *tstate)
{
	MF_EACH(earlier, &selected->all)
		if (earlier->address == tstate->address)
			return false;
	return mf_vec_push(&selected->all, *tstate);
}

static void select_newest(const struct mf_tstates *tstates, struct mf_heap heap,
			  const struct mf_captured_thread *thread, struct mf_tstate_list *ret)
{
	uint64_t interp = mf_heap_word(heap, tstates->build->interpreters);
	for (size_t seen = 0; interp && seen < tstates->heads.count + MAX_NEW_TSTATES; seen++) {
		uint64_t address = mf_heap_word(heap, interp + heap.layout->interp.threads_head);
		struct mf_tstate tstate;
		for (int i = 0; i < MAX_NEW_TSTATES && read_tstate(heap, interp, address, &tstate); i++) {
			if (belongs_to(&tstate, thread) || tstate.may_be_lent)
				select_once(ret, &tstate);
			address = mf_heap_word(heap, address + heap.layout->tstate.next);
		}
		interp = mf_heap_word(heap, interp + heap.layout->interp.next);
	}
}

// The plan has searched the lists already.
static void select_marked(const struct mf_tstates *tstates, struct mf_heap heap, struct mf_tstate_list *ret)
{
	MF_EACH(mark, &heap.memory->marks) {
		if (mark->owner != tstates->mark_owner)
			continue;
		uint64_t interp = mf_heap_word(heap, mark->address + heap.layout->tstate.interp);
		if (interp)
			select_once(ret,
				    &(struct mf_tstate){ mark->address, interp,
							 .may_be_lent = may_be_lent(heap, interp, mark->address) });
	}
}

void mf_tstates_select(struct mf_tstates *tstates, struct mf_snapshot *snapshot,
		       const struct mf_captured_thread *thread, struct mf_tstate_list *ret)
{
	const struct mf_cpython_layout *layout = &tstates->build->layout;
	struct mf_heap heap = { layout, snapshot, 0 };
	ret->all.count = 0;
	if (snapshot->taken_at) {
		select_marked(tstates, heap, ret);
		return;
	}
	if (!lists_are_unchanged(tstates, heap)) {
		tstates->outdated = true;
		select_newest(tstates, heap, thread, ret);
	}
	bool has_own = false;
	MF_EACH(known, &tstates->known.all) {
		if ((belongs_to(known, thread) || known->may_be_lent) &&
		    mf_heap_word(heap, known->address + layout->tstate.interp) == known->interp &&
		    mf_heap_word(heap, known->address + layout->tstate.thread_id) == known->thread_id) {
			select_once(ret, known);
			has_own |= !known->may_be_lent;
		}
	}
	if (has_own)
		return;
	// A new thread's state is made by its parent, and gets its id only when the thread runs.
	MF_EACH(known, &tstates->known.all) {
		struct mf_tstate now;
		if (known->had_no_frames && read_tstate(heap, known->interp, known->address, &now) &&
		    belongs_to(&now, thread))
			tstates->outdated |= select_once(ret, &now);
	}
	// After vfork, the child goes on with the state and the stack of a thread that has another id.
	if (!ret->all.count && thread->is_main && !thread->position.thread_pointer)
		MF_EACH(known, &tstates->known.all)
			if (!mf_vec_push(&ret->all,
					 ((struct mf_tstate){ known->address, known->interp, .may_be_lent = true })))
				break;
}

uint64_t mf_interp_gil(const struct mf_cpython_build *build, struct mf_snapshot *memory, uint64_t interp)
{
	return build->layout.gil_style == MF_GIL_IN_RUNTIME ?
		       build->runtime + build->layout.runtime.gil :
		       mf_snapshot_word_or_zero(memory, interp + build->layout.interp.gil);
}

uint64_t mf_interp_gil_holder(const struct mf_cpython_build *build, struct mf_snapshot *memory, uint64_t interp)
{
	const struct mf_cpython_layout *layout = &build->layout;
	if (layout->gil_style == MF_GIL_CURRENT_THREAD)
		return mf_snapshot_word_or_zero(memory, build->current_tstate);
	uint64_t gil = mf_interp_gil(build, memory, interp);
	bool is_locked = (int32_t)mf_snapshot_word_or_zero(memory, gil + layout->gil.locked) > 0;
	return is_locked ? mf_snapshot_word_or_zero(memory, gil + layout->gil.last_holder) : 0;
}

bool mf_tstate_holds_gil(const struct mf_cpython_build *build, struct mf_snapshot *memory,
			 const struct mf_tstate *tstate)
{
	return mf_interp_gil_holder(build, memory, tstate->interp) == tstate->address;
}

bool mf_tstate_runs_python(const struct mf_cpython_build *build, struct mf_snapshot *memory,
			   const struct mf_tstate *tstate)
{
	struct mf_heap heap = { &build->layout, memory, 0 };
	if (build->layout.free_threaded)
		return mf_heap_word(heap, tstate->address + build->layout.tstate.status) & STATUS_ACTIVE;
	return mf_tstate_holds_gil(build, memory, tstate);
}

bool mf_interp_is_collecting(const struct mf_cpython_build *build, struct mf_snapshot *memory, uint64_t interp)
{
	const struct mf_cpython_layout *layout = &build->layout;
	if (layout->interp.gc_collecting)
		return (int32_t)mf_snapshot_word_or_zero(memory, interp + layout->interp.gc_collecting) != 0;
	return layout->runtime.gc_collecting &&
	       (int32_t)mf_snapshot_word_or_zero(memory, build->runtime + layout->runtime.gc_collecting) != 0;
}
