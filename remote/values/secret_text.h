// secret_text.h: the secrets in free text, such as a query string, an HTTP request, JSON or a shell's command.
#pragma once

#include "values/marks.h"

enum mf_text_style {
	MF_WHOLE_TEXT,
	MF_CUT_TEXT,
	MF_CODE_TEXT, // outside quotes, "token = fetch()" gives nothing away
};

// The slice may have escapes, as a string's contents do.
void mf_mark_text(struct mf_marks *marks, struct mf_slice slice, enum mf_text_style style);
// One word of a command line. `previous` is the word before it, or "".
void mf_mark_argument(struct mf_marks *marks, const char *previous);
