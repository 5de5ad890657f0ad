// secret_values.h: the secrets in the text of a variable's value.
#pragma once

#include "values/marks.h"

// `name` is the variable's, and may have dots.
void mf_mark_value(struct mf_marks *marks, const char *name);
