// types.h: the types of PyPy's garbage-collected objects, from the tables that it keeps for its heap dumps.
//
// A compressed text has a line for each type, with its name and fields. An array beside it gives each line's
// type id, which every object starts with, and which is the offset of the type's record in a third table.
#pragma once

#include "runtime/pypy/segment.h"

// The types that we tell apart.
enum mf_pypy_kind {
	MF_PYPY_NONE, // no object
	MF_PYPY_OTHER,
	MF_PYPY_STRING,
	MF_PYPY_LIST,
	MF_PYPY_POINTER_ARRAY,
	MF_PYPY_SHORT_ARRAY,
	MF_PYPY_USHORT_ARRAY,
	MF_PYPY_FRAME,
	MF_PYPY_CODE,
	MF_PYPY_CODE_LIST,
	MF_PYPY_CONTEXT,
	MF_PYPY_VIRTUAL_REF,
	MF_PYPY_JITFRAME,
	MF_PYPY_FIELD_DESCR,
	MF_PYPY_NUMBERING,
	MF_PYPY_GUARD,
	MF_PYPY_CALL_GUARD,   // follows a call that may look at the frames
	MF_PYPY_COPIED_GUARD, // resumes where an earlier guard does
	MF_PYPY_KINDS,
};

#define MF_PYPY_MAX_POINTERS 15

struct mf_pypy_type {
	uint32_t id, size;
	uint8_t kind; // enum mf_pypy_kind
	uint8_t pointer_count;
	uint16_t pointers[MF_PYPY_MAX_POINTERS]; // the offsets of its first fields that refer to objects
	const char *text;
};

struct mf_pypy_types {
	char *text;
	MF_VEC(struct mf_pypy_type) all;
	struct mf_map by_id;
	const struct mf_pypy_type *of_kind[MF_PYPY_KINDS]; // the base class, where there are several
};

// Gives NULL, or a text that says what was not found. Free `types` whatever the result.
const char *mf_pypy_types_load(struct mf_pypy_types *types, struct mf_pypy_segment *segment);
void mf_pypy_types_free(struct mf_pypy_types *types);
// The offset of a field that only whole words follow. 0 if there is no such field.
uint32_t mf_pypy_tail_offset(const struct mf_pypy_type *type, const char *field);
