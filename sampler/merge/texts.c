#include "merge/texts.h"

#include "common/alloc.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *texts_keep(struct texts *texts, const char *text)
{
	if (!text)
		return NULL;
	const char **entry = ALLOC_RETRY(tsearch(text, &texts->tree, compare));
	if (*entry == text) {
		*entry = alloc_copy(text);
		texts->count++;
	}
	return *entry;
}

const char *texts_take(struct texts *texts, char *text)
{
	const char *kept = texts_keep(texts, text);
	free(text);
	return kept;
}

void texts_free(struct texts *texts)
{
	tdestroy(texts->tree, free);
	texts->tree = NULL;
}
