#include "runtime/cpython/deques.h"

// The items lie in a list of blocks. The first four offsets count from the end of the deque's header.
struct deque_layout {
	unsigned size, first_block, first_index, maxlen;
	unsigned block_items, block_length, next_block;
};

static const struct deque_layout *layout_of(struct mf_heap heap)
{
	static const struct deque_layout in_2 = { .size = 32,
						  .first_block = 0,
						  .first_index = 16,
						  .maxlen = 48,
						  .block_items = 0,
						  .block_length = 62,
						  .next_block = 496 };
	static const struct deque_layout in_3 = { .size = 0,
						  .first_block = 8,
						  .first_index = 24,
						  .maxlen = 48,
						  .block_items = 8,
						  .block_length = 64,
						  .next_block = 520 };
	return heap.layout->version == MF_PYTHON(2, 7) ? &in_2 : &in_3;
}

uint64_t mf_heap_deque_size(struct mf_heap heap, uint64_t deque)
{
	return mf_heap_field(heap, deque, layout_of(heap)->size);
}

int64_t mf_heap_deque_maxlen(struct mf_heap heap, uint64_t deque)
{
	return (int64_t)mf_heap_field(heap, deque, layout_of(heap)->maxlen);
}

bool mf_heap_each_in_deque(struct mf_heap heap, uint64_t deque, bool (*visit)(struct mf_dict_entry entry, void *arg),
			   void *arg)
{
	const struct deque_layout *layout = layout_of(heap);
	uint64_t block = mf_heap_field(heap, deque, layout->first_block);
	uint64_t index = mf_heap_field(heap, deque, layout->first_index);
	uint64_t count = mf_heap_deque_size(heap, deque);
	for (uint64_t left = MF_MIN(count, heap.reach ? heap.reach : count); left; left--) {
		uint64_t item = mf_heap_word(heap, block + layout->block_items + index * MF_WORD);
		if (!item || index >= layout->block_length)
			return false;
		if (!visit((struct mf_dict_entry){ .key = item }, arg))
			break;
		if (++index == layout->block_length) {
			block = mf_heap_word(heap, block + layout->next_block);
			index = 0;
		}
	}
	return true;
}
