// folded.c: "root;...;leaf count", a line for each stack, for flame graph tools.
#include "common/cli.h"
#include "common/labels.h"
#include "common/text.h"
#include "formats/formats.h"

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
	char *text;
	size_t size;
	FILE *stream = alloc_open_text(&text, &size);
	struct mf_frame labelled = frame_for_labels(frame);
	char *title = profile_function_title(frame->function);
	print_part(stream, title);
	free(title);
	if (label_is_by_source(&labelled) && labelled.file) {
		fputs(" (", stream);
		print_part(stream, function_origin(frame->function));
		label_print_line(stream, &labelled);
		fputc(')', stream);
	}
	if (frame->flags & MF_FRAME_GUESSED)
		fputs(" (guessed)", stream);
	fclose(stream);
	return text;
}

void write_folded(FILE *stream, const struct profile *profile)
{
	char **texts = alloc_zeroed(profile->frames.all.count, sizeof(void *));
	EACH(frame, &profile->frames.all)
		texts[(*frame)->index] = spell(*frame);
	uint64_t count = 0;
	EACH(stack, &profile->stacks) {
		count += stack->measures.count;
		if (stack + 1 < profile->stacks.items + profile->stacks.count &&
		    profile_have_same_frames(stack, stack + 1))
			continue;
		for (size_t depth = 0; depth < stack->depth; depth++) {
			fputs_unlocked(texts[stack->frames[depth]->index], stream);
			fputc_unlocked(depth + 1 < stack->depth ? ';' : ' ', stream);
		}
		fprintf(stream, "%" PRIu64 "\n", count);
		count = 0;
	}
	for (size_t i = 0; i < profile->frames.all.count; i++)
		free(texts[i]);
	free(texts);
}
