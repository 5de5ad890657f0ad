#include "runtime/cpython/pools.h"

#define POOL_SIZE_TO_3_9 (4 * MF_KIB)
#define POOL_SIZE (16 * MF_KIB)
#define SIZE_STEP 16
#define LARGEST_SIZE 512
// What an object takes beyond its type's size: the collector's header, a managed dictionary, and debugging marks.
#define MOST_OVERHEAD 80

enum { POOL_SIZE_INDEX = 36, POOL_LAST_OFFSET = 44 };

// 0 if the bytes are no pool's header.
static uint64_t size_in(const unsigned char *header, uint64_t pool_size)
{
	uint64_t size = ((uint64_t)(uint32_t)mf_load_int32(header + POOL_SIZE_INDEX) + 1) * SIZE_STEP;
	return size <= LARGEST_SIZE && (uint32_t)mf_load_int32(header + POOL_LAST_OFFSET) == pool_size - size ? size :
														0;
}

static bool passes(const struct mf_sieve *sieve, const unsigned char *header)
{
	uint64_t size = size_in(header, sieve->block_size);
	return size && sieve->kinds >> (size / SIZE_STEP) & 1;
}

struct mf_sieve mf_sieve_for_instances(struct mf_heap heap, const struct mf_map *types, uint64_t specimen,
				       uint64_t least_size)
{
	struct mf_sieve sieve = { .block_size =
					  heap.layout->version <= MF_PYTHON(3, 9) ? POOL_SIZE_TO_3_9 : POOL_SIZE };
	unsigned char header[MF_SIEVE_HEADER_SIZE];
	if (!mf_snapshot_read(heap.memory, specimen & ~(sieve.block_size - 1), header, sizeof header) ||
	    !size_in(header, sieve.block_size))
		return sieve;
	for (size_t i = 0; i < types->capacity; i++) {
		if (!types->slots[i].value)
			continue;
		uint64_t least = mf_heap_field(heap, types->slots[i].key, MF_TP_BASICSIZE);
		if (least > LARGEST_SIZE - MOST_OVERHEAD)
			return sieve;
		for (uint64_t size = least; least >= least_size && size <= least + MOST_OVERHEAD; size += SIZE_STEP)
			sieve.kinds |= UINT64_C(1) << (size + SIZE_STEP - 1) / SIZE_STEP;
	}
	sieve.passes = sieve.kinds ? passes : NULL;
	return sieve;
}
