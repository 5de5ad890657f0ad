#include "runtime/thread_descriptor.h"

// Both C libraries start a thread's descriptor with a pointer to itself. glibc has another at 16;
// musl has links there, which point to itself only if it is the only thread.
enum { DESCRIPTOR_SELF = 16, DESCRIPTOR_MUSL_NEXT = 24, DESCRIPTOR_MUSL_TID = 48, DESCRIPTOR_GLIBC_TID = 720 };

pid_t mf_descriptor_tid(struct mf_snapshot *memory, uint64_t descriptor)
{
	if (!descriptor || mf_snapshot_word_or_zero(memory, descriptor) != descriptor)
		return 0;
	bool is_glibc = mf_snapshot_word_or_zero(memory, descriptor + DESCRIPTOR_SELF) == descriptor &&
			mf_snapshot_word_or_zero(memory, descriptor + DESCRIPTOR_MUSL_NEXT) != descriptor;
	return (pid_t)mf_snapshot_word_or_zero(memory,
					       descriptor + (is_glibc ? DESCRIPTOR_GLIBC_TID : DESCRIPTOR_MUSL_TID));
}

uint64_t mf_descriptor_of_join(struct mf_snapshot *memory, uint64_t futex, uint32_t expected)
{
	uint64_t descriptor = futex - DESCRIPTOR_GLIBC_TID;
	return expected && (uint32_t)mf_descriptor_tid(memory, descriptor) == expected ? descriptor : 0;
}
