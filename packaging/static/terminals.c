// terminals.c: descriptions of the common terminals are built in, for a system that has no terminfo files.
#include "linking.h"

#include <string.h>

// A name, then its description, and so on. Each ends in a NUL.
EMBED(terminals, "obj/packaging/terminals");

// ncurses takes a whole description in place of a directory. Setting the variable would pass it on to a command.
const char *get_variable(const char *name) WRAPPER_OF(getenv);
const char *get_real_variable(const char *name) ORIGINAL_OF(getenv);

static const char *after(const char *text)
{
	return text + strlen(text) + 1;
}

const char *get_variable(const char *name)
{
	const char *wanted = strcmp(name, "TERMINFO_DIRS") == 0 ? get_real_variable("TERM") : NULL;
	for (const char *known = terminals; wanted && known < terminals_end; known = after(after(known)))
		if (strcmp(known, wanted) == 0)
			return after(known);
	return get_real_variable(name);
}
