// marks.h: which bytes of a text are to be hidden, and the secrets that have been met so far.
#pragma once

#include "base/map.h"
#include "values/syntax.h"

// A trie of the secrets' bytes. A zeroed one is empty; free it with mf_map_free.
struct mf_known_secrets {
	struct mf_map edges;
};

struct mf_marks {
	const char *text;
	bool *is_hidden; // for each byte of the text
	struct mf_known_secrets *known;
	bool learns; // mf_mark_secret adds to `known`
};

// Whether the text is too odd to turn up by chance, as a plain word or a number may.
bool mf_is_distinctive(struct mf_slice slice);
void mf_mark(struct mf_marks *marks, struct mf_slice slice);
// For what is a secret wherever else it stands.
void mf_mark_secret(struct mf_marks *marks, struct mf_slice slice);
// Marks the known secrets in a string's contents. One that `is_cut` may end in a part of a secret.
void mf_mark_known(struct mf_marks *marks, struct mf_slice slice, bool is_cut);
// The text, with MF_REDACTED for each run of hidden bytes. To be freed; NULL when memory runs out.
char *mf_marks_apply(const struct mf_marks *marks);
