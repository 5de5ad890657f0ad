// location.h: where the user wants to stop: FILE:LINE, FUNCTION or FILE:FUNCTION. It knows no process.
#pragma once

#include "base/error.h"

// A zeroed one may be freed.
struct mf_location {
	char *file;	// may be NULL
	char *function; // NULL if there is a line
	int line;
};

struct mf_error *mf_location_parse(const char *text, struct mf_location *ret);
void mf_location_free(struct mf_location *location);
// A relative path matches the end of the other, in whole parts.
bool mf_location_has_file(const struct mf_location *location, const char *path);
// The location's name must be the end of "package.module.Class.function", in whole parts.
bool mf_location_has_function(const struct mf_location *location, const char *path, const char *qualified_name);
