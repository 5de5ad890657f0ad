// tangle.h: notices plain dumps that a launcher has cut and mixed without tags. The start of one rank's dump and the
// end of another's can make valid JSON, so only the order of all starts and ends tells such a line from a true dump.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A zeroed one stands before the first line.
struct tangle {
	size_t interrupted_count; // dumps that the start of another has cut, and whose ends have not come
};

struct tangle_ends {
	bool ends_interrupted; // so no dump since the interruption is sure
	size_t lone_count;     // ends that belong to no such dump, and have no start in their line
};

// Gives the ends of dumps that the line holds without their starts.
struct tangle_ends tangle_add_line(struct tangle *tangle, const char *text, size_t size);
// How many lone ends tangle_add_line sees in this whole object: in other JSON, or in a dump of another schema or order
// of keys.
size_t tangle_count_false_ends(const char *object);
