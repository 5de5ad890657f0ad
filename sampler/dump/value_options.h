// value_options.h: --locals=NAME, --max-string and --redact.
#pragma once

#include "common/list.h"

enum { NAME_SOUGHT = 1, NAME_FOUND = 2 };

// A zeroed struct asks for nothing.
struct value_options {
	LIST(const char *) names; // empty for all variables; otherwise the last item is NULL
	unsigned char *sightings; // NAME_ flags for each name, which dumps add to
	size_t max_string;	  // 0 if not given
	bool redacts;
};

// These two take an option's value, and end the program on bad usage.
void value_options_add_names(struct value_options *options, const char *text);
void value_options_set_max_string(struct value_options *options, const char *text);
// Has the handle read no more than is needed.
void value_options_tell(const struct value_options *options, struct mf_process *process);
void value_options_free(struct value_options *options);
