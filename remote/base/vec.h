// vec.h: a growing array. A zeroed array is empty. Growth moves the items.
#pragma once

#include "base/alloc.h"

#include <stdbool.h>

#define MF_VEC(type) \
	struct { \
		typeof(type) *items; \
		size_t count, capacity; \
	}

bool mf_vec_grow(void *items_field, size_t *capacity, size_t needed, size_t item_size);

// These give false, and leave the array as it was, when memory runs out.
#define mf_vec_reserve(vec, needed) \
	((needed) <= (vec)->capacity || \
	 mf_vec_grow(&(vec)->items, &(vec)->capacity, (needed), sizeof(typeof(*(vec)->items))))
#define mf_vec_push(vec, item) (mf_vec_reserve(vec, (vec)->count + 1) && ((vec)->items[(vec)->count++] = (item), true))

#define mf_vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
#define mf_vec_sort(vec, compare) \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(typeof(*(vec)->items)), compare) : (void)0)

#define MF_EACH(item, vec) \
	for (typeof(*(vec)->items) *(item) = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; (item)++)
