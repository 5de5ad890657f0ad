// members.h: an instance's attributes, whether in its __slots__ or in its dictionary.
#pragma once

#include "runtime/cpython/kinds.h"

// PyMemberDef
struct mf_member_definition {
	uint64_t name;
	int32_t type;
	uint64_t offset, flags, doc;
};

// Visits the slots that are set, those of the base classes first, until `visit` gives false.
void mf_heap_each_slot(struct mf_heap heap, uint64_t object, bool (*visit)(const char *name, uint64_t value, void *arg),
		       void *arg);
// `name` is ASCII.
uint64_t mf_heap_member(struct mf_heap heap, uint64_t object, const char *name);
