#include "base/vec.h"

#include "base/util.h"

#define FIRST_CAPACITY 8

bool mf_vec_grow(void *items_field, size_t *capacity, size_t needed, size_t item_size)
{
	size_t doubled = *capacity ? 2 * *capacity : FIRST_CAPACITY;
	size_t wanted = MF_MAX(needed, doubled);
	void *items;
	memcpy(&items, items_field, sizeof items);
	items = MF_ALLOCATING(reallocarray(items, wanted, item_size));
	if (!items)
		return false;
	memcpy(items_field, &items, sizeof items);
	*capacity = wanted;
	return true;
}
