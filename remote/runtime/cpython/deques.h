// deques.h: reading a collections.deque.
#pragma once

#include "runtime/cpython/tables.h"

uint64_t mf_heap_deque_size(struct mf_heap heap, uint64_t deque);
// Negative if there is none.
int64_t mf_heap_deque_maxlen(struct mf_heap heap, uint64_t deque);
// As mf_heap_each_in_set.
bool mf_heap_each_in_deque(struct mf_heap heap, uint64_t deque, bool (*visit)(struct mf_dict_entry entry, void *arg),
			   void *arg);
