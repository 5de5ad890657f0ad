#include "runtime/thread_descriptor.h"

// Of a thread descriptor in any release of glibc.
#define GLIBC_MIN_SIZE 2048
#define GLIBC_MIN_ALIGNMENT UINT64_C(16)

static bool starts_with_own_address(struct mf_snapshot *memory, uint64_t address)
{
	return address && mf_snapshot_word_or_zero(memory, address) == address;
}

static bool is_glibcs(struct mf_snapshot *memory, uint64_t descriptor)
{
	if (!descriptor)
		return false;
	MF_EACH_IN(pointer, mf_glibc_inner_pointers)
		if (mf_snapshot_word_or_zero(memory, descriptor + pointer->at) != descriptor + pointer->to)
			return false;
	return mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_MUSL_NEXT) != descriptor;
}

pid_t mf_descriptor_tid(struct mf_snapshot *memory, uint64_t descriptor)
{
	if (is_glibcs(memory, descriptor))
		return (pid_t)mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_GLIBC_TID);
	return starts_with_own_address(memory, descriptor) ?
		       (pid_t)mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_MUSL_TID) :
		       0;
}

// musl links its descriptors in a ring.
static bool is_in_musls_ring(struct mf_snapshot *memory, uint64_t descriptor)
{
	uint64_t next = mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_MUSL_NEXT);
	return starts_with_own_address(memory, descriptor) && starts_with_own_address(memory, next) &&
	       mf_snapshot_word_or_zero(memory, next + MF_DESCRIPTOR_MUSL_PREVIOUS) == descriptor;
}

uint64_t mf_descriptor_of_thread_pointer(struct mf_snapshot *memory, uint64_t thread_pointer)
{
	if (!MF_MAX_DESCRIPTOR_DEPTH || !thread_pointer)
		return thread_pointer;
	for (uint64_t start = thread_pointer; mf_is_descriptor_of(start, thread_pointer); start -= MF_WORD)
		if (is_glibcs(memory, start) || is_in_musls_ring(memory, start))
			return start;
	return 0;
}

// glibc joins by waiting for the word that the kernel clears when the thread ends. Which word that is depends on the
// release, but it is the descriptor's only futex that is not private.
uint64_t mf_descriptor_of_join(struct mf_snapshot *memory, uint64_t futex, bool is_shared)
{
	if (!is_shared) {
		uint64_t start = futex - MF_DESCRIPTOR_MUSL_DETACH_STATE;
		bool is_only_thread = mf_snapshot_word_or_zero(memory, start + MF_DESCRIPTOR_MUSL_NEXT) == start;
		return !is_only_thread && is_in_musls_ring(memory, start) ? start : 0;
	}
	for (uint64_t start = futex & ~(GLIBC_MIN_ALIGNMENT - 1); futex - start < GLIBC_MIN_SIZE;
	     start -= GLIBC_MIN_ALIGNMENT)
		if (is_glibcs(memory, start) && mf_descriptor_tid(memory, start) > 0)
			return start;
	return 0;
}
