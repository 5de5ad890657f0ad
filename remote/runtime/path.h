// path.h: the attributes and constant subscripts that follow a name in an expression, in Python's syntax.
#pragma once

#include "base/util.h"
#include "mixedframes.h"

enum mf_path_step_kind { MF_PATH_ATTRIBUTE, MF_PATH_INTEGER, MF_PATH_STRING, MF_PATH_BYTES, MF_PATH_NONE };

struct mf_path_step {
	enum mf_path_step_kind kind;
	int64_t integer; // True and False are 1 and 0
	size_t length;
	char text[MF_MAX_EXPRESSION + 1]; // a name or a string in UTF-8, or bytes; a NUL follows
};

// Reads the step at *at, and moves *at past that step and the blanks around it. Gives NULL, or else what is wrong.
// The text is no longer than MF_MAX_EXPRESSION. `strings_are_bytes` is for Python 2.
const char *mf_read_path_step(const char **at, bool strings_are_bytes, struct mf_path_step *ret);
// As mf_host_find_path.
size_t mf_find_path(const char *expression, size_t from);
// The length of the name that the expression begins with. Compilers make up names such as ".0" and "@py_assert1", so
// a name is all that comes before a step, an operator or a blank. 0 if C's arrow follows.
size_t mf_leading_name_length(const char *expression);
