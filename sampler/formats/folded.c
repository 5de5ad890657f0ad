// folded.c: "root;...;leaf count", a line for each stack, for flame graph tools.
#include "common/cli.h"
#include "common/draft.h"
#include "common/labels.h"
#include "common/text.h"
#include "formats/formats.h"
#include "profile/guess.h"
#include "profile/titles.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The format has no escapes. A semicolon would start a frame, and some readers treat '#' as a comment.
static void print_part(FILE *stream, const char *text)
{
	char *copy = alloc_copy(text);
	for (char *semicolon = copy; (semicolon = strchr(semicolon, ';'));)
		*semicolon = ':';
	fputs(copy[0] == '#' ? "\\x23" : "", stream);
	text_print(stream, copy + (copy[0] == '#'));
	free(copy);
}

static char *spell(const struct frame *frame)
{
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	struct mf_frame labelled = frame_for_labels(frame);
	char *title = profile_function_title(frame->function);
	print_part(stream, title);
	free(title);
	const char *place = labelled.file ? labelled.file : labelled.language;
	if (label_is_by_source(&labelled) && place) {
		fputs(" (", stream);
		print_part(stream, place);
		label_print_line(stream, &labelled);
		fputc(')', stream);
	}
	if (frame->flags & MF_FRAME_GUESSED)
		fputs(" (guessed)", stream);
	return draft_end(&draft);
}

struct spelling {
	char *text;
	const struct frame *as_read; // what a reader makes of the text
};

// Stacks are ordered and merged as a reader sees them, so that a file that is read and written again stays the same.
static int compare_stacks(const void *left, const void *right, void *arg)
{
	const struct profile_stack *a = *(const struct profile_stack *const *)left;
	const struct profile_stack *b = *(const struct profile_stack *const *)right;
	const struct spelling *spellings = arg;
	for (size_t i = 0; i < a->depth && i < b->depth; i++) {
		if (a->frames[i] == b->frames[i])
			continue;
		int order = COMPARE(spellings[a->frames[i]->index].as_read->index,
				    spellings[b->frames[i]->index].as_read->index);
		if (order)
			return order;
	}
	return COMPARE(a->depth, b->depth);
}

static void print_stacks(FILE *stream, const struct stack_list *list, struct spelling *spellings)
{
	const struct profile_stack **stacks = alloc_zeroed(list->count, sizeof(void *));
	for (size_t i = 0; i < list->count; i++)
		stacks[i] = &list->items[i];
	qsort_r(stacks, list->count, sizeof(void *), compare_stacks, spellings);
	uint64_t count = 0;
	for (size_t i = 0; i < list->count; i++) {
		const struct profile_stack *stack = stacks[i];
		count += stack->measures.count;
		if (i + 1 < list->count && compare_stacks(&stacks[i], &stacks[i + 1], spellings) == 0)
			continue;
		for (size_t depth = 0; depth < stack->depth; depth++) {
			fputs_unlocked(spellings[stack->frames[depth]->index].text, stream);
			fputc_unlocked(depth + 1 < stack->depth ? ';' : ' ', stream);
		}
		fprintf(stream, "%" PRIu64 "\n", count);
		count = 0;
	}
	free(stacks);
}

void write_folded(FILE *stream, const struct profile *profile)
{
	struct frames as_read = { .detail = DETAIL_ALL };
	struct spelling *spellings = alloc_zeroed(profile->frames.all.count, sizeof *spellings);
	EACH(frame, &profile->frames.all) {
		char *text = spell(*frame);
		spellings[(*frame)->index] = (struct spelling){ text, guess_folded_frame(&as_read, text) };
	}
	frames_sort(&as_read);
	print_stacks(stream, &profile->stacks, spellings);
	for (size_t i = 0; i < profile->frames.all.count; i++)
		free(spellings[i].text);
	free(spellings);
	frames_clear(&as_read);
}
