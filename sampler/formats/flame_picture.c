// flame_picture.c: a flame graph as plain SVG, with the root at the top. It has no script.
#include "common/text.h"
#include "formats/formats.h"
#include "formats/palette.h"
#include "profile/titles.h"

#include <inttypes.h>

// In pixels.
#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define BASELINE 12
#define CHARACTER_WIDTH 7.3
#define SWATCH_SIZE 11
#define NARROWEST_BOX 0.3

#define MAX_DEPTH 1000
#define MIN_LABEL_COLUMNS 3
#define LIGHTNESS 74

struct box {
	const struct frame *frame;
	size_t depth;
	uint64_t start, count; // in samples
};

struct layout {
	FILE *stream;
	const struct profile *profile;
	int top;      // of the first row, in pixels
	double scale; // pixels for each sample
	LIST(struct box) open;
	size_t depth;
};

static void print_text(FILE *stream, double left, double width, int top, const char *text)
{
	int columns = (int)(width / CHARACTER_WIDTH);
	if (columns < MIN_LABEL_COLUMNS)
		return;
	char *fitted = text_fit(text, columns, TEXT_CUT_END);
	fprintf(stream, "<text x=\"%.1f\" y=\"%d\">", left, top + BASELINE);
	text_print_markup(stream, fitted);
	fputs("</text>", stream);
	free(fitted);
}

static void print_rectangle(FILE *stream, double left, double width, int top, int height, enum category category)
{
	fprintf(stream, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" class=\"c%d\"/>", left, top, width,
		height, category);
}

static void print_box(const struct layout *layout, const struct box *box)
{
	enum { PADDING = 3 };
	FILE *stream = layout->stream;
	double left = MARGIN + (double)box->start * layout->scale;
	double width = (double)box->count * layout->scale;
	char *title = profile_function_title(box->frame->function);
	fputs("<g><title>", stream);
	text_print_markup(stream, title);
	fputc('\n', stream);
	text_print_markup(stream, function_origin(box->frame->function));
	fprintf(stream, "\n%" PRIu64 " samples, %.2f%%</title>", box->count,
		PERCENT * (double)box->count / (double)layout->profile->split.samples);
	int top = layout->top + (int)box->depth * ROW;
	print_rectangle(stream, left, width, top, ROW, frame_category(box->frame));
	print_text(stream, left + PADDING, width - PADDING, top, title);
	fputs("</g>\n", stream);
	free(title);
}

static void close_boxes(struct layout *layout, size_t kept, uint64_t end)
{
	while (layout->open.count > kept) {
		struct box box = layout->open.items[--layout->open.count];
		box.count = end - box.start;
		if ((double)box.count * layout->scale >= NARROWEST_BOX) {
			if (layout->stream)
				print_box(layout, &box);
			layout->depth = box.depth >= layout->depth ? box.depth + 1 : layout->depth;
		}
	}
}

// Sorted stacks that share their first frames share those boxes. Gives the number of rows, and with a NULL stream
// only measures. Boxes are printed as they close, since a list of them could be larger than the profile.
static size_t lay_out(FILE *stream, const struct profile *profile, int top)
{
	struct layout layout = { stream, profile, top, .scale = (WIDTH - 2 * MARGIN) / (double)profile->split.samples };
	uint64_t position = 0;
	EACH(stack, &profile->stacks) {
		size_t depth = 0;
		while (depth < layout.open.count && depth < stack->depth &&
		       layout.open.items[depth].frame == stack->frames[depth])
			depth++;
		close_boxes(&layout, depth, position);
		for (; depth < stack->depth && depth < MAX_DEPTH; depth++)
			list_push(&layout.open, ((struct box){ stack->frames[depth], depth, position, 0 }));
		position += stack->measures.count;
	}
	close_boxes(&layout, 0, position);
	list_free(&layout.open);
	return layout.depth;
}

// Frees the text, and gives the top of the next line.
static int print_line(FILE *stream, int top, char *text)
{
	print_text(stream, MARGIN, WIDTH - 2 * MARGIN, top, text);
	free(text);
	return top + ROW;
}

static void print_legend(FILE *stream, int top, const char *language)
{
	double left = MARGIN;
	for (enum category category = 0; category < CATEGORIES; category++) {
		char *title = palette_title(category, language);
		if (*title) {
			print_rectangle(stream, left, SWATCH_SIZE, top + 2, SWATCH_SIZE, category);
			print_text(stream, left + ROW, WIDTH, top, title);
			left += 2 * ROW + CHARACTER_WIDTH * text_print(NULL, title);
		}
		free(title);
	}
}

void write_flame_picture(FILE *stream, const struct profile *profile)
{
	enum { HEADING_ROWS = 3 };
	char *origin = profile_origin(profile);
	size_t rows = HEADING_ROWS + (size_t)(*origin != 0) + profile->warnings.count + lay_out(NULL, profile, 0);
	size_t height = rows * ROW + (size_t)MARGIN * 3;
	fprintf(stream,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\">\n"
		"<style>text{font:12px monospace;fill:#111;white-space:pre}g rect{stroke:#fff;stroke-width:.5}",
		WIDTH, height, WIDTH, height);
	for (enum category category = 0; category < CATEGORIES; category++)
		fprintf(stream, ".c%d{fill:hsl(%d,%d%%,%d%%)}", category, palette[category].hue,
			palette[category].saturation, LIGHTNESS);
	fputs("</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", stream);
	int top = print_line(stream, MARGIN, profile_title(profile));
	if (*origin)
		top = print_line(stream, top, alloc_copy(origin));
	free(origin);
	top = print_line(stream, top, profile_summary(profile));
	EACH(warning, &profile->warnings)
		top = print_line(stream, top, alloc_format("Warning: %s", *warning));
	print_legend(stream, top, frames_language(&profile->frames));
	lay_out(stream, profile, top + ROW + MARGIN);
	fputs("</svg>\n", stream);
}
