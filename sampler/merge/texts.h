// texts.h: one copy of each text, so that thousands of dumps that say the same cost little.
#pragma once

#include <stddef.h>

// A zeroed struct is empty.
struct texts {
	void *tree;
	size_t count;
};

// Equal texts get one address, which is valid until texts_free. NULL for NULL. `text` must not be a kept one.
const char *texts_keep(struct texts *texts, const char *text);
// Frees `text` too.
const char *texts_take(struct texts *texts, char *text);
void texts_free(struct texts *texts);
