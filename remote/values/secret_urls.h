// secret_urls.h: the credentials in a URL.
#pragma once

#include "values/marks.h"

// `rest` is a text from just after "://" on. Gives the place from which other rules go on, past the host.
const char *mf_mark_url(struct mf_marks *marks, struct mf_slice rest, bool is_cut);
// For a text that starts as "user:password@host", with no scheme: a part of a parsed URL, or a DSN.
void mf_mark_login(struct mf_marks *marks, struct mf_slice text);
