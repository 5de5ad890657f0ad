#include "runtime/cpython/orphans.h"

#include "runtime/cpython/claims.h"

// Enough to tell, and each takes a search of the stack.
#define FRAMES_CHECKED 8

bool mf_is_orphan_by_id(struct mf_heap heap, const struct mf_tstate *tstate, const struct mf_captured_thread *thread)
{
	uint32_t offset = heap.layout->tstate.native_thread_id;
	if (!offset || thread->is_main || tstate->may_be_lent)
		return false;
	pid_t tid = (pid_t)mf_heap_word(heap, tstate->address + offset);
	return tid && tid != thread->inner_tid;
}

bool mf_is_orphan_by_stack(struct mf_heap heap, const struct mf_chain *chain, const struct mf_captured_thread *thread)
{
	if (heap.layout->tstate.native_thread_id || thread->is_main)
		return false;
	size_t misses = heap.memory->miss_count;
	bool lacks_frame = false;
	// The innermost frame's address may be only in a register.
	for (size_t i = 1; i < MF_MIN(chain->frames.count, FRAMES_CHECKED) && !lacks_frame; i++)
		lacks_frame = !mf_stack_holds(heap.memory, thread->stack, chain->frames.items[i].address);
	mf_snapshot_forget_misses(heap.memory, misses);
	return lacks_frame;
}
