#include "common/draft.h"

#include "common/alloc.h"

FILE *draft_begin(struct draft *draft)
{
	return draft->stream = alloc_open_text(&draft->text, &draft->size);
}

char *draft_end(struct draft *draft)
{
	fclose(draft->stream);
	return draft->text;
}
