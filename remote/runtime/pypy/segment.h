// segment.h: a copy of the library's writable data, in which PyPy's description of itself is searched for.
#pragma once

#include "elf/modules.h"
#include "target/snapshot.h"

struct mf_pypy_segment {
	struct mf_snapshot memory; // has the data in one piece, and reads through for anything else
	struct mf_span span;
	const unsigned char *bytes;
	struct mf_span bss;
};

// Copies from the target, where the data is relocated. Free the segment whatever the result.
bool mf_pypy_segment_copy(struct mf_pypy_segment *segment, struct mf_module *module);
void mf_pypy_segment_free(struct mf_pypy_segment *segment);
// Steps through the aligned words that have `value` in the bits of `mask`. Start with *address = 0.
bool mf_pypy_segment_find(const struct mf_pypy_segment *segment, uint64_t value, uint64_t mask, uint64_t *address);
// The copy of `size` bytes; NULL if they are not all in the segment.
const unsigned char *mf_pypy_segment_at(const struct mf_pypy_segment *segment, uint64_t address, uint64_t size);

static inline uint64_t mf_pypy_segment_word(struct mf_pypy_segment *segment, uint64_t address)
{
	return mf_snapshot_word_or_zero(&segment->memory, address);
}
