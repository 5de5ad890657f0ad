// kinds.h: which of the types that we can read an object is of.
#pragma once

#include "runtime/cpython/objects.h"

enum mf_kind {
	MF_KIND_INVALID, // no object
	MF_KIND_OTHER,
	MF_KIND_NONE,
	MF_KIND_ELLIPSIS,
	MF_KIND_BOOL,
	MF_KIND_INT,
	MF_KIND_SMALL_INT,
	MF_KIND_FLOAT,
	MF_KIND_COMPLEX,
	MF_KIND_STR,
	MF_KIND_BYTES,
	MF_KIND_BYTEARRAY,
	MF_KIND_LIST,
	MF_KIND_TUPLE,
	MF_KIND_DICT,
	MF_KIND_SET,
	MF_KIND_FROZENSET,
	MF_KIND_EXCEPTION,
	MF_KIND_TYPE,
	MF_KIND_FUNCTION,
	MF_KIND_MODULE,
	MF_KIND_ARRAY,
	MF_KIND_DEQUE,
	// If an object of one of these does not look as we expect, it is written as any other instance.
	MF_KIND_FIRST_OF_LIBRARIES,
	MF_KIND_DATE = MF_KIND_FIRST_OF_LIBRARIES,
	MF_KIND_TIME,
	MF_KIND_DATETIME,
	MF_KIND_TIMEDELTA,
	MF_KIND_TIMEZONE,
	MF_KIND_ZONEINFO,
	MF_KIND_DECIMAL,
	MF_KIND_PURE_DECIMAL,
	MF_KIND_ENUM,
	MF_KIND_UUID,
	MF_KIND_PATH,
	MF_KIND_NUMPY_SCALAR,
	MF_KIND_JAX_ARRAY,
	MF_KIND_TENSOR,
	MF_KIND_FIRST_WITHOUT_REPR,
	MF_KIND_CELL = MF_KIND_FIRST_WITHOUT_REPR,
	MF_KIND_FRAME,
	MF_KIND_WEAKREF,
	MF_KIND_GENERATOR,
	MF_KIND_COROUTINE,
	MF_KIND_AWAIT_WRAPPER, // its first field is the object that it awaits
	MF_KIND_TASK,
};

struct mf_type_note {
	enum mf_kind kind;
	bool is_subclass;
	uint64_t field_names; // `_fields`, of a tuple's subclass; else 0
	char name[];	      // tp_name
};

// A heap, with notes on the types met so far. The notes are freed with `free`.
struct mf_objects {
	struct mf_heap heap;
	struct mf_map *types;
};

// Never NULL.
const struct mf_type_note *mf_note_on_type(struct mf_objects objects, uint64_t type);

// The tuple of a named tuple's names, which has one for each item; 0 for any other object.
uint64_t mf_field_names(struct mf_objects objects, uint64_t object);

static inline const struct mf_type_note *mf_note_on(struct mf_objects objects, uint64_t object)
{
	return mf_note_on_type(objects, mf_heap_type_of(objects.heap, object));
}

static inline enum mf_kind mf_kind_of(struct mf_objects objects, uint64_t object)
{
	return mf_note_on(objects, object)->kind;
}
