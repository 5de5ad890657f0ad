// liveness.h: tells a live object from freed memory, and from memory that never held an object.
#pragma once

#include "runtime/cpython/kinds.h"

// By the header alone: the object and its type must both have references. So a block that was freed and then reused
// counts as the new object, and an object that is being deallocated counts as freed.
bool mf_is_live(struct mf_objects objects, uint64_t object);

#define MF_MAX_OBJECT_HEADER 32
// Of an object alone, and not its type. The first takes a copy of its header.
bool mf_header_has_references(const struct mf_cpython_layout *layout, const unsigned char *header);
bool mf_has_references(struct mf_heap heap, uint64_t object);
