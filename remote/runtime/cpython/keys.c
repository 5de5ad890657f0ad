#include "runtime/cpython/keys.h"

// A key is never worth the stack that a miss would cost.
static uint64_t key_of(struct mf_snapshot *memory, uint64_t address, size_t size, size_t misses_before)
{
	unsigned char bytes[MF_GC_STATS_SIZE];
	bool is_read = mf_snapshot_read(memory, address, bytes, size);
	mf_snapshot_forget_misses(memory, misses_before);
	return is_read ? mf_hash_bytes(bytes, size) : 0;
}

uint64_t mf_turn_key(struct mf_heap heap, uint64_t tstate)
{
	uint32_t offset = heap.layout->tstate.context_ver;
	return offset ? key_of(heap.memory, tstate + offset, MF_WORD, heap.memory->miss_count) : 0;
}

uint64_t mf_collection_key(const struct mf_cpython_build *build, struct mf_snapshot *memory, uint64_t interp)
{
	const struct mf_cpython_layout *layout = &build->layout;
	size_t misses = memory->miss_count;
	uint64_t collecting = layout->interp.gc_collecting ? interp + layout->interp.gc_collecting :
							     build->runtime + layout->runtime.gc_collecting;
	if (mf_has_gc_stats_in_place(layout))
		return key_of(memory, collecting - MF_GC_STATS_SIZE, MF_GC_STATS_SIZE, misses);
	uint64_t stats = mf_snapshot_word_or_zero(memory, collecting - MF_WORD);
	return key_of(memory, stats + mf_gc_update_count_offset(layout), sizeof(uint32_t), misses);
}
