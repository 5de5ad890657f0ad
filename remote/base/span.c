#include "base/span.h"

#include "base/util.h"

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
	for (size_t back = 1; back <= rank && back <= MF_MAX_NESTED_SPANS; back++) {
		const struct mf_span *span = span_at(items, item_size, rank - back);
		if (address < span->end)
			return (void *)span;
	}
	return NULL;
}

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static size_t digit_of(const char *item, unsigned shift)
{
	return mf_load_word(item) >> shift & (DIGITS - 1);
}

static void distribute(const char *from, char *to, size_t count, size_t item_size, unsigned shift)
{
	size_t starts[DIGITS + 1] = { 0 };
	for (size_t i = 0; i < count; i++)
		starts[digit_of(from + i * item_size, shift) + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (const char *item = from; item < from + count * item_size; item += item_size)
		memcpy(to + starts[digit_of(item, shift)]++ * item_size, item, item_size);
}

// By radix: with qsort, an interpreter's symbols and unwind entries take most of the time of a dump.
void mf_span_sort_items(void *items, size_t count, size_t item_size)
{
	uint64_t differing = 0;
	bool is_sorted = true;
	for (size_t i = 1; i < count; i++) {
		uint64_t start = span_at(items, item_size, i)->start;
		uint64_t previous = span_at(items, item_size, i - 1)->start;
		differing |= start ^ previous;
		is_sorted &= previous <= start;
	}
	if (is_sorted)
		return;
	// Not mf_malloc: without the spare room we are only slower.
	char *spare = count > DIGITS / 2 ? malloc(count * item_size) : NULL;
	if (!spare) {
		qsort(items, count, item_size, mf_span_compare);
		return;
	}
	for (unsigned shift = 0; differing; shift += 2 * DIGIT_BITS, differing >>= 2 * DIGIT_BITS) {
		distribute(items, spare, count, item_size, shift);
		distribute(spare, items, count, item_size, shift + DIGIT_BITS);
	}
	free(spare);
}
