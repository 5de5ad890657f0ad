// heap.h: reads PyPy's objects, which its collector moves.
//
// A collection that was stopped half way has left a forwarding address in each object that it has moved, and every
// load of a pointer follows that address. A collection that goes on in another thread is caught by reading
// everything a second time.
#pragma once

#include "runtime/pypy/description.h"

struct mf_pypy_read {
	uint64_t address, value;
	size_t size;
};

struct mf_pypy_reads {
	MF_VEC(struct mf_pypy_read) list;
	bool incomplete;
};

// A read that fails, or finds what it should not, sets `failed` and gives 0. Check `failed` before trusting a result.
struct mf_pypy_heap {
	const struct mf_pypy_description *description;
	struct mf_snapshot *memory;
	struct mf_pypy_reads *reads; // NULL if no other thread can be running PyPy
	bool failed;
};

uint64_t mf_pypy_word(struct mf_pypy_heap *heap, uint64_t address);
// Follows the forwarding address of a moved object. `object` may be any word.
uint64_t mf_pypy_follow(struct mf_pypy_heap *heap, uint64_t object);
// These two never fail: they give NULL, and the kind MF_PYPY_NONE, for what is no object.
const struct mf_pypy_type *mf_pypy_type_of(struct mf_pypy_heap *heap, uint64_t object);
enum mf_pypy_kind mf_pypy_kind_of(struct mf_pypy_heap *heap, uint64_t object);
uint64_t mf_pypy_expect(struct mf_pypy_heap *heap, uint64_t object, enum mf_pypy_kind kind);

static inline uint64_t mf_pypy_ref(struct mf_pypy_heap *heap, uint64_t address)
{
	return mf_pypy_follow(heap, mf_pypy_word(heap, address));
}

static inline uint64_t mf_pypy_field(const struct mf_pypy_heap *heap, uint64_t object, enum mf_pypy_field field)
{
	return object + heap->description->fields[field].offset;
}

static inline bool mf_pypy_has_field(const struct mf_pypy_heap *heap, enum mf_pypy_field field)
{
	return heap->description->fields[field].descriptor != 0;
}

// False if the build has no such field.
bool mf_pypy_flag(struct mf_pypy_heap *heap, uint64_t object, enum mf_pypy_field field);

static inline uint64_t mf_pypy_fail(struct mf_pypy_heap *heap)
{
	heap->failed = true;
	return 0;
}

struct mf_pypy_array {
	uint64_t items, count;
};

// Of an array or a list, or the bytes of a string.
struct mf_pypy_array mf_pypy_items(struct mf_pypy_heap *heap, uint64_t object);
uint64_t mf_pypy_item(struct mf_pypy_heap *heap, struct mf_pypy_array array, int64_t index);
// A negative index counts from the end.
int16_t mf_pypy_short_item(struct mf_pypy_heap *heap, struct mf_pypy_array array, int64_t index);
// The first field that refers to an object of that kind; 0 if none does. For fields whose offsets are not known.
uint64_t mf_pypy_member(struct mf_pypy_heap *heap, uint64_t object, enum mf_pypy_kind kind);

// Whether every word that was read is unchanged. Then there was a moment at which all those values held
// together. `again` is scratch.
bool mf_pypy_reads_hold(const struct mf_pypy_heap *heap, struct mf_snapshot *again);
