// terminals.c: descriptions of the common terminals are built in, for a system that has no terminfo files.
#include "common/alloc.h"
#include "linking.h"

#include <string.h>

// Each description follows a colon, as an element of TERMINFO_DIRS.
EMBED(terminals, "obj/packaging/terminals");

// Setting the variable instead would pass it on to a command that we start.
const char *get_variable(const char *name) WRAPPER_OF(getenv);
const char *get_real_variable(const char *name) ORIGINAL_OF(getenv);

const char *get_variable(const char *name)
{
	static char *all_places; // only ncurses asks for this variable, and on one thread
	const char *value = get_real_variable(name);
	if (strcmp(name, "TERMINFO_DIRS") != 0)
		return value;
	if (!all_places)
		all_places = alloc_format("%s%s", value ? value : "", terminals);
	return all_places;
}
