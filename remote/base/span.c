#include "base/span.h"

#include "base/util.h"

// Spans rarely nest (an entry point inside a hand-written function), and then not deeply.
#define MAX_NESTED_SPANS 8

static const struct mf_span *span_at(const void *items, size_t item_size, size_t index)
{
	return (const struct mf_span *)((const char *)items + index * item_size);
}

int mf_span_compare(const void *a, const void *b)
{
	return MF_COMPARE(((const struct mf_span *)a)->start, ((const struct mf_span *)b)->start);
}

size_t mf_span_rank(const void *items, size_t count, size_t item_size, uint64_t address)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (mf_load_word((const char *)items + middle * item_size) <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

void *mf_span_search(const void *items, size_t count, size_t item_size, uint64_t address)
{
	size_t rank = mf_span_rank(items, count, item_size, address);
	for (size_t back = 1; back <= rank && back <= MAX_NESTED_SPANS; back++) {
		const struct mf_span *span = span_at(items, item_size, rank - back);
		if (address < span->end)
			return (void *)span;
	}
	return NULL;
}
