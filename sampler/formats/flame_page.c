// flame_page.c: a flame graph as one page that needs no other file. flame_page.js says what the data means.
#include "common/text.h"
#include "formats/formats.h"
#include "formats/palette.h"

#include <inttypes.h>

#define EMBED(name, file) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden"))) // NOLINT(bugprone-macro-parentheses)

EMBED(flame_page_markup, "formats/flame_page.html");
EMBED(flame_page_script, "formats/flame_page.js");

// Prints the escaped text as a JSON string. Inside a script element, '<' must be escaped too.
static void print_string(FILE *stream, const char *text)
{
	char *escaped = text_escape(text);
	fputc('"', stream);
	for (const char *next = escaped; *next; next++) {
		if (*next == '<' || *next == '"' || *next == '\\')
			fprintf(stream, "\\u%04x", *next);
		else
			fputc_unlocked(*next, stream);
	}
	fputc('"', stream);
	free(escaped);
}

// Frees the text.
static void print_after(FILE *stream, const char *before, char *text)
{
	fputs(before, stream);
	print_string(stream, text);
	free(text);
}

static void print_heading(FILE *stream, const struct profile *profile)
{
	print_after(stream, "\"title\":", profile_title(profile));
	print_after(stream, ",\"summary\":", profile_summary(profile));
	bool has_split = profile->split.has_python && !profile->python_only;
	print_after(stream, ",\"split\":", has_split ? split_describe_code(&profile->split) : alloc_copy(""));
	fprintf(stream, ",\"rate\":%g,\"python\":%d,\"root\":%d,\"guessed\":%d,\"approximate\":%d,\"warnings\":[",
		profile->rate, CATEGORY_PYTHON, CATEGORY_ROOT, MF_FRAME_GUESSED, MF_FRAME_LINE_APPROXIMATE);
	EACH(warning, &profile->warnings)
		print_after(stream, warning == profile->warnings.items ? "" : ",", alloc_copy(*warning));
	fputs("],\n\"palette\":[", stream);
	for (size_t i = 0; i < CATEGORIES; i++)
		fprintf(stream, "%s[\"%s\",%d,%d]", i ? "," : "", palette[i].title, palette[i].hue,
			palette[i].saturation);
	fputs("],\n\"threads\":[", stream);
	EACH(thread, &profile->threads) {
		print_after(stream, thread == profile->threads.items ? "[" : ",[",
			    profile_thread_title(profile, thread));
		fprintf(stream, ",%" PRIu64 "]", thread->count);
	}
	fputc(']', stream);
}

static void print_frames(FILE *stream, const struct frames *frames)
{
	fputs(",\n\"functions\":[", stream);
	EACH(entry, &frames->functions) {
		const struct function *function = *entry;
		print_after(stream, function->index ? ",\n[" : "[", profile_function_title(function));
		print_after(stream, ",", alloc_copy(function_origin(function)));
		fprintf(stream, ",%d", function->category);
		if (function->file && function->file != function_origin(function))
			print_after(stream, ",", alloc_copy(function->file));
		fputc(']', stream);
	}
	fputs("],\n\"frames\":[", stream);
	EACH(entry, &frames->all) {
		const struct frame *frame = *entry;
		fprintf(stream, "%s[%zu,%d,%d,%u]", frame->index ? "," : "", frame->function->index, frame->line,
			frame_category(frame), frame->flags);
	}
	fputc(']', stream);
}

static void print_stacks(FILE *stream, const struct profile *profile)
{
	fputs(",\n\"stacks\":[", stream);
	const struct profile_stack *previous = NULL;
	EACH(stack, &profile->stacks) {
		size_t shared = 0;
		while (previous && shared < previous->depth && shared < stack->depth &&
		       previous->frames[shared] == stack->frames[shared])
			shared++;
		fprintf(stream, "%s%zu,%" PRIu64 ",%zu,%zu", previous ? ",\n" : "", stack->thread,
			stack->measures.count, stack->depth, shared);
		for (size_t depth = shared; depth < stack->depth; depth++)
			fprintf(stream, ",%zu", stack->frames[depth]->index);
		previous = stack;
	}
	fputc(']', stream);
}

void write_flame_page(FILE *stream, const struct profile *profile)
{
	fputs(flame_page_markup, stream);
	fputs("<script id=\"data\" type=\"application/json\">{", stream);
	print_heading(stream, profile);
	print_frames(stream, &profile->frames);
	print_stacks(stream, profile);
	fprintf(stream, "}</script>\n<script>\n%s</script>\n", flame_page_script);
}
