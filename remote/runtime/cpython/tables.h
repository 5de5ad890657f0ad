// tables.h: reading dictionaries, sets and the attributes of instances.
#pragma once

#include "runtime/cpython/objects.h"

struct mf_dict_entry {
	uint64_t hash; // 0 in a table that keeps none
	uint64_t key, value;
};

// Visits the entries until `visit` gives false. The mf_heap_each_* functions that give a bool give false if
// an entry cannot be read.
bool mf_heap_each_entry(struct mf_heap heap, uint64_t dict, bool (*visit)(struct mf_dict_entry entry, void *arg),
			void *arg);
// `key` and `name` are ASCII.
uint64_t mf_heap_dict_get(struct mf_heap heap, uint64_t dict, const char *key);
uint64_t mf_heap_attribute(struct mf_heap heap, uint64_t object, const char *name);
// The attributes in the object's dictionary, or in the array of values that stands for a dictionary.
void mf_heap_each_attribute(struct mf_heap heap, uint64_t object, bool (*visit)(struct mf_dict_entry entry, void *arg),
			    void *arg);
// From 3.6. Only `key` is set.
bool mf_heap_each_in_set(struct mf_heap heap, uint64_t set, bool (*visit)(struct mf_dict_entry entry, void *arg),
			 void *arg);
// For an OrderedDict.
bool mf_heap_each_in_order(struct mf_heap heap, uint64_t dict, bool (*visit)(struct mf_dict_entry entry, void *arg),
			   void *arg);
uint64_t mf_heap_dict_size(struct mf_heap heap, uint64_t dict);
uint64_t mf_heap_set_size(struct mf_heap heap, uint64_t set);
uint64_t mf_heap_module(struct mf_heap heap, uint64_t interp, const char *name);
