// origin.h: whose code a function is. Only its paths can tell, since a saved profile has nothing else.
#pragma once

#include "profile/frames.h"

enum owner {
	OWNER_NOBODY,	 // the interpreter, the C library, a gap or a marker: its time is its caller's
	OWNER_USER,	 // outside the standard library and site-packages
	OWNER_SCRIPT,	 // "<string>": the user's if the program came from -c, and else generated, as by dataclasses
	OWNER_STANDARD,	 // the standard library, of Python or of another language
	OWNER_FRAMEWORK, // a package that is known to call applications, such as gunicorn or Django
	OWNER_PACKAGE,	 // any other package, which may be the application itself
	OWNER_FOREIGN,	 // another language's code outside its standard library: the user's or a package's
	OWNER_NATIVE,	 // a native library that is in no package, generated code, or another language's VM
};

struct origin {
	enum owner owner;
	char *library;	  // "django", "json", "libz.so.1"; NULL for nobody's code, and the user's
	const char *path; // a part of the function's file: from site-packages or the standard library on; never NULL
};

// The result borrows from the function.
struct origin origin_of(const struct function *function);
void origin_free(struct origin *origin);

// The origins of a table's functions, by their indices. A zeroed struct is empty.
struct origins {
	LIST(struct origin) list;
};

// Adds those of the table's new functions. The user's paths become as short as they can be and still differ.
void origins_update(struct origins *origins, const struct frames *frames);
// "views.py:18", "django/db/utils.py" or "libz.so.1". To be freed, and not escaped.
char *origins_locate(const struct origins *origins, const struct frame *frame);
void origins_free(struct origins *origins);

static inline const struct origin *origins_get(const struct origins *origins, const struct frame *frame)
{
	return &origins->list.items[frame->function->index];
}
