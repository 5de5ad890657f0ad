#include "capture/last_stop.h"

#include "base/map.h"
#include "kernel/protocol.h"
#include "runtime/thread_descriptor.h"

#define CHUNK_SIZE (16 * MF_KIB)

static bool hash_memory(struct mf_target *target, struct mf_span span, uint64_t *ret)
{
	unsigned char chunk[CHUNK_SIZE];
	*ret = 0;
	for (uint64_t at = span.start; at < span.end; at += sizeof chunk) {
		size_t size = MF_MIN(sizeof chunk, span.end - at);
		if (!mf_target_read(target, at, chunk, size))
			return false;
		*ret = mf_mix(*ret, mf_hash_bytes(chunk, size));
	}
	return span.start < span.end;
}

void mf_remember_stop(struct mf_last_stop *stop, const struct mf_proc_thread *thread,
		      const struct mf_position *position, struct mf_span stack)
{
	// The kernel keeps writing to the thread's descriptor, which may lie at the top of the stack.
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, &thread->live->target);
	uint64_t descriptor = mf_descriptor_of_thread_pointer(&memory, position->thread_pointer);
	mf_snapshot_free(&memory);
	if (mf_span_holds(stack, descriptor))
		stack.end = descriptor;
	stack.start = position->registers.value[MF_SP];
	struct mf_proc_status status;
	uint64_t hash;
	if (mf_proc_thread_read_status(thread, &status) && hash_memory(&thread->live->target, stack, &hash))
		*stop = (struct mf_last_stop){ *position, status.voluntary_switches, stack, hash };
	else
		*stop = (struct mf_last_stop){ 0 };
}

// The count of switches shows that the thread has blocked only once since the stop. Had the thread left its call
// before that, the next call would have changed its stack.
bool mf_recall_stop(struct mf_last_stop *stop, const struct mf_proc_thread *thread, struct mf_position *ret)
{
	struct mf_proc_status status;
	uint64_t hash;
	if (stop->stack.end && mf_proc_thread_read_status(thread, &status) &&
	    (status.counts_switches ? status.voluntary_switches == stop->voluntary_switches + 1 :
				      status.state == 'T') &&
	    hash_memory(&thread->live->target, stop->stack, &hash) && hash == stop->stack_hash) {
		*ret = stop->position;
		return true;
	}
	*stop = (struct mf_last_stop){ 0 };
	return false;
}
