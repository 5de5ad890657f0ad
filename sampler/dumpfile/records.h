// records.h: finds the JSON dumps in a file, as users save them and as launchers deliver them (docs/launchers.md).
// It does not parse JSON.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The text of what looks like one dump. It ends with a NUL, and lives only during the call of `take`.
struct record {
	const char *text;
	size_t size;
	const char *file; // its name for messages
	size_t line;	  // where the dump starts
	const char *host; // from a launcher's prefix, or NULL
};

// Calls `take` for each dump of the file; "-" is the standard input. `take` returns false, without a message, if the
// text is no valid JSON. Dumps that are cut or garbled are reported here, and the others are still taken.
// Returns false, after a message, if the file could not be read.
bool records_read(const char *path, bool (*take)(void *arg, const struct record *record), void *arg);
