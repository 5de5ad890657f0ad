// list.h: a growing array. A zeroed list is empty. Growth moves the items, and allocates as alloc.h does.
#pragma once

#include "common/cli.h"

#include <stdlib.h>

#define LIST(type) \
	struct { \
		typeof(type) *items; \
		size_t count, capacity; \
	}

#define LIST_ITEM_SIZE(list) sizeof(typeof(*(list)->items))
#define list_push(list, item) \
	((list)->items = list_make_room((list)->items, (list)->count, &(list)->capacity, LIST_ITEM_SIZE(list)), \
	 (void)((list)->items[(list)->count++] = (item)))
// Gives an empty list room for exactly `size` items.
#define list_presize(list, size) \
	((list)->capacity = (size), (void)((list)->items = alloc_zeroed((list)->capacity, LIST_ITEM_SIZE(list))))
#define list_free(list) (free((list)->items), (list)->items = NULL, (list)->count = (list)->capacity = 0)
#define list_sort(list, compare) \
	((list)->count > 1 ? qsort((list)->items, (list)->count, LIST_ITEM_SIZE(list), compare) : (void)0)

#define EACH(item, list) \
	for (typeof(*(list)->items) *(item) = (list)->items; (item) && (item) < (list)->items + (list)->count; (item)++)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

__attribute__((returns_nonnull)) static inline void *list_make_room(void *items, size_t count, size_t *capacity,
								    size_t item_size)
{
	if (items && count < *capacity)
		return items;
	*capacity = 2 * *capacity + 1;
	return ALLOC_RETRY(reallocarray(items, *capacity, item_size));
}

// For tdestroy, where a list owns what the tree points to.
static inline void list_keeps_item(void *item)
{
}
