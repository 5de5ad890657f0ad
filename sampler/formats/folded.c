// folded.c: "root;...;leaf count", a line for each stack, as flame graph tools read it.
#include "common/cli.h"
#include "common/labels.h"
#include "common/text.h"
#include "formats/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The format has no escapes. A semicolon would start a frame, and some readers take '#' for a comment.
static void print_part(FILE *stream, const char *text)
{
	char *copy = cli_need(strdup(text));
	for (char *semicolon = copy; (semicolon = strchr(semicolon, ';'));)
		*semicolon = ':';
	fputs(copy[0] == '#' ? "\\x23" : "", stream);
	text_print(stream, copy + (copy[0] == '#'));
	free(copy);
}

static void print_frame(FILE *stream, const struct mf_frame *frame)
{
	struct label_buffer buffer;
	const char *function = label_function(frame, LABEL_FUNCTION, &buffer);
	if (frame->kind == MF_FRAME_GAP) {
		fprintf(stream, "<gap: %s>", function);
		return;
	}
	print_part(stream, function);
	if (frame->kind == MF_FRAME_PYTHON) {
		fputs(" (", stream);
		print_part(stream, frame->file);
		label_print_line(stream, frame);
		fputc(')', stream);
	}
	if (frame->flags & MF_FRAME_GUESSED)
		fputs(" (guessed)", stream);
}

void write_folded(FILE *stream, const struct recording *recording)
{
	for (size_t i = 0; i < recording->stack_count; i++) {
		const struct named_stack *stack = &recording->stacks[i];
		if (stack->thread) {
			fprintf(stream, "thread %d (", stack->thread->tid);
			print_part(stream, stack->thread->name ? stack->thread->name : "ended");
			fputs(");", stream);
		}
		for (size_t depth = stack->depth; depth-- > 0;) {
			print_frame(stream, stack->frames[depth]);
			fputs(depth ? ";" : "", stream);
		}
		fprintf(stream, "%s %" PRIu64 "\n", stack->depth ? "" : EMPTY_STACK_LABEL, stack->count);
	}
}
