// matcher.h: the expressions of --match, which are tried on command lines. A zeroed matcher has none.
#pragma once

#include "common/list.h"

#include <regex.h>

struct matcher {
	LIST(regex_t *) patterns;
};

// Ends with a usage error for a bad expression.
void matcher_add(struct matcher *matcher, const char *expression);
// True if any expression matches a part of the line, or there is no expression.
bool matcher_accepts_line(const struct matcher *matcher, const char *line);
// The same for a command's words, which end in NULL.
bool matcher_accepts(const struct matcher *matcher, const char *const *command);
void matcher_free(struct matcher *matcher);
