// losses.h: tells the user of the dumps of one file that cannot be shown.
#pragma once

#include "dumpfile/objects.h"

// Zero all but `file`.
struct losses {
	const char *file;
	size_t count;
	size_t endless_count; // dumps that were reported, and whose ends may still come
	bool is_mixed;	      // a loss of the kind that pieces prevent
};

// Names the dump by what its start shows.
void losses_report(struct losses *losses, const struct object *dump, const char *fault);
// For the end of a dump in a line that does not hold its start.
void losses_report_lone_end(struct losses *losses, size_t line, const char *host);
void losses_finish(const struct losses *losses);
