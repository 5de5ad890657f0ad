#include "runtime/thread_descriptor.h"

#include "arch/cpu.h"

pid_t mf_descriptor_tid(struct mf_snapshot *memory, uint64_t descriptor)
{
	if (!descriptor || mf_snapshot_word_or_zero(memory, descriptor) != descriptor)
		return 0;
	bool is_glibc = mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_GLIBC_SELF) == descriptor &&
			mf_snapshot_word_or_zero(memory, descriptor + MF_DESCRIPTOR_MUSL_NEXT) != descriptor;
	return (pid_t)mf_snapshot_word_or_zero(
		memory, descriptor + (is_glibc ? MF_DESCRIPTOR_GLIBC_TID : MF_DESCRIPTOR_MUSL_TID));
}

uint64_t mf_descriptor_of_join(struct mf_snapshot *memory, uint64_t futex, uint32_t expected)
{
	uint64_t descriptor = futex - MF_DESCRIPTOR_GLIBC_TID;
	return expected && (uint32_t)mf_descriptor_tid(memory, descriptor) == expected ? descriptor : 0;
}
