// outputs.h: writes one whole profile to each file that the user has named, in that file's format. A function that
// fails prints a message.
#pragma once

#include "profile/shape.h"
#include "record/options.h"
#include "record/output.h"

struct outputs {
	const struct options *options;
	struct output *files;	 // one for each destination; not used with --rotate
	struct profile *base;	 // of --diff, or NULL
	bool has_shown_warnings; // in a report, on the screen that standard error goes to
};

// Checks the files, and reads the base of a comparison. Call outputs_free whatever the result.
bool outputs_check(struct outputs *outputs, const struct options *options);
// With --rotate, the names of the files are made from the profile's date.
bool outputs_write(struct outputs *outputs, const struct profile *whole);
// Prints the warnings on standard error, unless a report has put them on the same screen.
void outputs_warn(const struct outputs *outputs, const struct profile *whole);
// The shape that the options ask for, without roots.
struct shape outputs_shape(const struct options *options, unsigned detail);
void outputs_free(struct outputs *outputs);
