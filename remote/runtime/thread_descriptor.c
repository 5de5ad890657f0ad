#include "runtime/thread_descriptor.h"

#include "arch/cpu.h"

// Of a thread descriptor in any release of glibc.
#define GLIBC_MIN_SIZE 2048
#define GLIBC_MIN_ALIGNMENT UINT64_C(16)

static bool is_descriptor(struct mf_snapshot *memory, uint64_t address)
{
	return address && mf_snapshot_word_or_zero(memory, address) == address;
}

static bool is_glibcs(struct mf_snapshot *memory, uint64_t descriptor)
{
	return mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_GLIBC_SELF) == descriptor &&
	       mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_MUSL_NEXT) != descriptor;
}

pid_t mf_descriptor_tid(struct mf_snapshot *memory, uint64_t descriptor)
{
	if (!is_descriptor(memory, descriptor))
		return 0;
	return (pid_t)mf_snapshot_word_or_zero(
		memory,
		descriptor + (is_glibcs(memory, descriptor) ? MF_DESCRIPTOR_GLIBC_TID : MF_DESCRIPTOR_MUSL_TID));
}

// musl links its descriptors in a ring.
static bool is_in_musls_ring(struct mf_snapshot *memory, uint64_t descriptor)
{
	uint64_t next = mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_MUSL_NEXT);
	return next != descriptor && is_descriptor(memory, descriptor) && is_descriptor(memory, next) &&
	       mf_snapshot_word_or_zero(memory, next + MF_DESCRIPTOR_MUSL_PREVIOUS) == descriptor;
}

// glibc joins by waiting for the word that the kernel clears when the thread ends. Which word that is depends on the
// release, but it is the descriptor's only futex that is not private.
uint64_t mf_descriptor_of_join(struct mf_snapshot *memory, uint64_t futex, bool is_shared)
{
	if (!is_shared)
		return is_in_musls_ring(memory, futex - MF_DESCRIPTOR_MUSL_DETACH_STATE) ?
			       futex - MF_DESCRIPTOR_MUSL_DETACH_STATE :
			       0;
	for (uint64_t start = futex & ~(GLIBC_MIN_ALIGNMENT - 1); futex - start < GLIBC_MIN_SIZE;
	     start -= GLIBC_MIN_ALIGNMENT)
		if (is_descriptor(memory, start) && is_glibcs(memory, start) && mf_descriptor_tid(memory, start) > 0)
			return start;
	return 0;
}
