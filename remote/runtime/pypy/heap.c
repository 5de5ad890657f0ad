#include "runtime/pypy/heap.h"

enum { FORWARDING_ADDRESS = 8 };
enum { ARRAY_LENGTH = 8, ARRAY_ITEMS = 16, LIST_ARRAY = 16 };
#define MAX_ARRAY_LENGTH (16 * MF_MIB)

static bool load(struct mf_pypy_heap *heap, uint64_t address, size_t size, uint64_t *ret)
{
	*ret = 0;
	if (!mf_snapshot_read(heap->memory, address, ret, size))
		return false;
	if (heap->reads && !mf_vec_push(&heap->reads->list, ((struct mf_pypy_read){ address, *ret, size })))
		heap->reads->incomplete = true;
	return true;
}

uint64_t mf_pypy_word(struct mf_pypy_heap *heap, uint64_t address)
{
	uint64_t word;
	return load(heap, address, sizeof word, &word) ? word : mf_pypy_fail(heap);
}

bool mf_pypy_flag(struct mf_pypy_heap *heap, uint64_t object, enum mf_pypy_field field)
{
	uint64_t flag = 0;
	if (mf_pypy_has_field(heap, field) && !load(heap, mf_pypy_field(heap, object, field), sizeof(bool), &flag))
		heap->failed = true;
	return flag != 0;
}

// The rest of the header is flags, which the collector changes at any time.
static uint32_t type_id(struct mf_pypy_heap *heap, uint64_t object)
{
	uint64_t id;
	return object % MF_WORD == 0 && load(heap, object, sizeof(uint32_t), &id) ? (uint32_t)id : 0;
}

uint64_t mf_pypy_follow(struct mf_pypy_heap *heap, uint64_t object)
{
	return type_id(heap, object) == MF_PYPY_FORWARDED ? mf_pypy_word(heap, object + FORWARDING_ADDRESS) : object;
}

const struct mf_pypy_type *mf_pypy_type_of(struct mf_pypy_heap *heap, uint64_t object)
{
	return mf_map_get(&heap->description->types.by_id, type_id(heap, object));
}

enum mf_pypy_kind mf_pypy_kind_of(struct mf_pypy_heap *heap, uint64_t object)
{
	const struct mf_pypy_type *type = mf_pypy_type_of(heap, object);
	return type ? type->kind : MF_PYPY_NONE;
}

uint64_t mf_pypy_expect(struct mf_pypy_heap *heap, uint64_t object, enum mf_pypy_kind kind)
{
	return mf_pypy_kind_of(heap, object) == kind ? object : mf_pypy_fail(heap);
}

struct mf_pypy_array mf_pypy_items(struct mf_pypy_heap *heap, uint64_t object)
{
	enum mf_pypy_kind kind = mf_pypy_kind_of(heap, object);
	bool is_string = kind == MF_PYPY_STRING;
	struct mf_pypy_array array = {
		.items = object + (is_string ? MF_PYPY_STRING_BYTES : ARRAY_ITEMS),
		.count = mf_pypy_word(heap, object + (is_string ? MF_PYPY_STRING_LENGTH : ARRAY_LENGTH)),
	};
	if (kind == MF_PYPY_LIST)
		array.items = mf_pypy_ref(heap, object + LIST_ARRAY) + ARRAY_ITEMS;
	if (kind == MF_PYPY_NONE || array.count > MAX_ARRAY_LENGTH)
		array.count = mf_pypy_fail(heap);
	return array;
}

uint64_t mf_pypy_item(struct mf_pypy_heap *heap, struct mf_pypy_array array, int64_t index)
{
	return (uint64_t)index < array.count ? mf_pypy_ref(heap, array.items + (uint64_t)index * MF_WORD) :
					       mf_pypy_fail(heap);
}

int16_t mf_pypy_short_item(struct mf_pypy_heap *heap, struct mf_pypy_array array, int64_t index)
{
	uint64_t from_start = (uint64_t)index + (index < 0 ? array.count : 0);
	uint64_t item;
	if (from_start >= array.count ||
	    !load(heap, array.items + from_start * sizeof(int16_t), sizeof(int16_t), &item))
		item = mf_pypy_fail(heap);
	return (int16_t)item;
}

uint64_t mf_pypy_member(struct mf_pypy_heap *heap, uint64_t object, enum mf_pypy_kind kind)
{
	const struct mf_pypy_type *type = mf_pypy_type_of(heap, object);
	for (size_t i = 0; type && i < type->pointer_count; i++) {
		uint64_t member = mf_pypy_ref(heap, object + type->pointers[i]);
		if (mf_pypy_kind_of(heap, member) == kind)
			return member;
	}
	return 0;
}

bool mf_pypy_reads_hold(const struct mf_pypy_heap *heap, struct mf_snapshot *again)
{
	struct mf_forecast pages = { 0 };
	mf_snapshot_update_forecast(heap->memory, &pages);
	mf_snapshot_cache_forecast(again, heap->memory->target, &pages);
	mf_vec_free(&pages.pages);
	MF_EACH(read, &heap->reads->list)
		if (!mf_snapshot_equals(again, read->address, &read->value, read->size))
			return false;
	return !heap->reads->incomplete;
}
