// span.h: address ranges, and searching arrays whose items begin with such a range.
#pragma once

#include "base/vec.h"

#include <stdint.h>

// Spans rarely nest (an entry point inside a hand-written function), and then not deeply.
#define MF_MAX_NESTED_SPANS 8

struct mf_span {
	uint64_t start, end;
};

static inline bool mf_span_holds(struct mf_span span, uint64_t address)
{
	return address >= span.start && address < span.end;
}

static inline uint64_t mf_span_size(struct mf_span span)
{
	return span.end - span.start;
}

static inline bool mf_spans_overlap(struct mf_span a, struct mf_span b)
{
	return a.start < b.end && b.start < a.end;
}

// For qsort: by start.
int mf_span_compare(const void *a, const void *b);
// How many items of a sorted array start at or before `address`. An item need only begin with an address, not a span.
size_t mf_span_rank(const void *items, size_t count, size_t item_size, uint64_t address);
// The item that holds `address`, or NULL. Among nested spans, the one that starts last.
void *mf_span_search(const void *items, size_t count, size_t item_size, uint64_t address);
void mf_span_sort_items(void *items, size_t count, size_t item_size);

#define mf_span_sort(vec) mf_span_sort_items((vec)->items, (vec)->count, sizeof *(vec)->items)
#define mf_span_find(vec, address) \
	((typeof((vec)->items))mf_span_search((vec)->items, (vec)->count, sizeof *(vec)->items, address))
