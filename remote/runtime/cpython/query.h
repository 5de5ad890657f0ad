// query.h: the state of an expression that is being evaluated by reading memory alone.
#pragma once

#include "base/error.h"
#include "runtime/cpython/scalars.h"
#include "runtime/path.h"

struct mf_query {
	struct mf_objects objects;
	// The value so far. It is 0 after a step that gave no object of the target's, such as one character of a str;
	// that step has then spelled its value.
	uint64_t object;
	struct mf_spelling spelling;
	const char *subject; // the part of the expression that gave `object`
};

static inline const char *mf_query_type_name(const struct mf_query *query)
{
	return mf_note_on(query->objects, query->object)->name;
}

// For a method that `type` defines, such as "__getitem__".
static inline struct mf_error *mf_refuse_method(const struct mf_query *query, uint64_t type, const char *method)
{
	return mf_error_new(MF_UNSUPPORTED, "%s: that would run %s.%s, and the program's code is never run",
			    query->subject, mf_note_on_type(query->objects, type)->name, method);
}
