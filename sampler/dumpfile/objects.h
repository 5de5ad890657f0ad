// objects.h: finds where JSON objects start and end in the output of one task, among any other text. It follows only
// braces and strings. The start of a dump or of a piece ends whatever object is open, so that one is never swallowed.
#pragma once

#include "dumpfile/record_size.h"

#include <stdbool.h>

#define OBJECT_QUOTE(number) #number
#define OBJECT_MIB(number) OBJECT_QUOTE(number) " MiB"
#define OBJECT_TOO_LARGE "is larger than " OBJECT_MIB(RECORDS_MAX_MIB)

struct object {
	char *text; // ends with a NUL
	size_t size, line;
	char *host;	   // or NULL
	const char *fault; // completes "a dump ...", or NULL for a whole object
};

// The object lives only during the call.
struct object_sink {
	void (*take)(void *arg, const struct object *object);
	void *arg;
};

// A zeroed one is outside any object.
struct objects {
	struct object open; // its size is 0 outside any object
	size_t capacity, depth;
	bool is_in_string, is_escaped;
};

// The text is a part of the file's line `line`, without the newline.
void objects_add(struct objects *objects, const char *text, size_t size, size_t line, const char *host,
		 const struct object_sink *sink);
// Only an indented object, which has its first brace on a line of its own, goes on past the end of a line.
void objects_end_line(struct objects *objects, size_t line, const struct object_sink *sink);
// Gives up an open object, and frees everything.
void objects_finish(struct objects *objects, const struct object_sink *sink);

// Whether the object's first member is a number with this key, which is given with its quotes.
bool object_starts_with(const struct object *object, const char *key);
#define OBJECT_DUMP_KEY "\"schema\""
#define OBJECT_PIECE_KEY "\"piece\""
