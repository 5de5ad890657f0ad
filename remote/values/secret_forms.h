// secret_forms.h: the secrets that need no name, since their form tells them.
#pragma once

#include "values/marks.h"

// `word` is in a text that ends at `end`, where it may have been cut. Gives the place from which other rules go on, or
// NULL if no such secret starts at the word.
const char *mf_mark_by_form(struct mf_marks *marks, struct mf_slice word, const char *end, bool is_cut);
