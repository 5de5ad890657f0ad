#include "common/labels.h"

#include "common/alloc.h"
#include "common/colours.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

// One long C++ name must not push every other line's location off the screen.
#define MAX_NAME_WIDTH 44
#define MAX_LOCATION_WIDTH 32
#define MIN_KIND_WIDTH 3
#define MAX_KIND_WIDTH 8

struct mf_frame label_readable(const struct mf_frame *frame)
{
	struct mf_frame readable = *frame;
	if (frame->readable.function) {
		readable.function = frame->readable.function;
		readable.file = frame->readable.file;
		readable.line = frame->readable.line;
	}
	return readable;
}

bool label_is_by_source(const struct mf_frame *frame)
{
	return frame->kind == MF_FRAME_PYTHON || frame->language || frame->flags & MF_FRAME_TRANSLATED;
}

const char *label_function(const struct mf_frame *frame, enum label_detail detail, struct label_buffer *buffer)
{
	if (frame->kind == MF_FRAME_GAP)
		return frame->reason;
	if (frame->flags & MF_FRAME_SIGNAL)
		return "<signal handler called>";
	if (frame->function)
		return frame->function;
	if (detail == LABEL_FUNCTION && frame->flags & MF_FRAME_ANONYMOUS)
		return frame->flags & MF_FRAME_VIRTUAL_MACHINE ? UNNAMED_JVM_LABEL : "<unnamed interpreter code>";
	if (frame->module)
		snprintf(buffer->text, sizeof buffer->text, "%s+0x%" PRIx64, frame->module,
			 (detail == LABEL_FUNCTION || !frame->pc) && frame->function_offset ? frame->function_offset :
											      frame->module_offset);
	else if (detail == LABEL_FUNCTION)
		return frame->kind == MF_FRAME_JIT ? "<generated code>" : "<unknown code>";
	else
		snprintf(buffer->text, sizeof buffer->text, "0x%" PRIx64, frame->pc);
	return buffer->text;
}

const char *label_kind(const struct mf_frame *frame)
{
	static const char *const kinds[] = {
		[MF_FRAME_NATIVE] = "c",
		[MF_FRAME_PYTHON] = "py",
		[MF_FRAME_JIT] = "jit",
		[MF_FRAME_GAP] = "gap",
	};
	if (frame->language)
		return frame->language;
	return frame->flags & MF_FRAME_MARKER ? "" : kinds[frame->kind];
}

int label_kind_width(const char *language)
{
	return MIN(MAX(language ? text_print(NULL, language) : 0, MIN_KIND_WIDTH), MAX_KIND_WIDTH);
}

char *label_language(const char *language, const char *ending)
{
	char *text = alloc_format("%s%s", language, ending);
	if (*text >= 'a' && *text <= 'z')
		*text = (char)(*text - 'a' + 'A');
	return text;
}

const char *label_mode(enum mf_mode mode)
{
	static const char *const modes[] = { [MF_MODE_CPU] = "cpu", [MF_MODE_WALL] = "wall", [MF_MODE_GIL] = "gil" };
	return modes[mode];
}

static int print_line(FILE *stream, const struct mf_frame *frame)
{
	char text[sizeof ":~-2147483648"] = "";
	if (frame->line)
		snprintf(text, sizeof text, ":%s%d", frame->flags & MF_FRAME_LINE_APPROXIMATE ? "~" : "", frame->line);
	return text_print(stream, text);
}

void label_print_line(FILE *stream, const struct mf_frame *frame)
{
	print_line(stream, frame);
}

static bool has_location(const struct mf_frame *frame, enum label_detail detail)
{
	return frame->file && (label_is_by_source(frame) || detail == LABEL_INSTRUCTION);
}

// Prints the file and line, and gives their width. A NULL stream only measures.
static int print_location(FILE *stream, const struct mf_frame *frame)
{
	int width = text_print(stream, frame->kind == MF_FRAME_PYTHON ? frame->file : basename(frame->file));
	return width + print_line(stream, frame);
}

static void widen(int *column, int width, int most)
{
	if (width > *column && width <= most)
		*column = width;
}

void label_widen(struct label_columns *columns, const struct mf_frame *frame)
{
	struct label_buffer buffer;
	columns->kind = MAX(columns->kind, label_kind_width(frame->language));
	if (frame->kind != MF_FRAME_GAP)
		widen(&columns->name, text_print(NULL, label_function(frame, columns->detail, &buffer)),
		      MAX_NAME_WIDTH);
	if (frame->module && has_location(frame, columns->detail))
		widen(&columns->location, print_location(NULL, frame), MAX_LOCATION_WIDTH);
}

// Pads only when something follows, so that no line ends in spaces.
static void start_column(FILE *stream, int *padding)
{
	fprintf(stream, "%*s", (*padding > 0 ? *padding : 0) + 2, "");
	*padding = 0;
}

static const char *colour_of(const struct mf_frame *frame)
{
	static const char *const colours[] = {
		[MF_FRAME_NATIVE] = COLOUR_YELLOW,
		[MF_FRAME_PYTHON] = COLOUR_CYAN,
		[MF_FRAME_JIT] = COLOUR_GREEN,
		[MF_FRAME_GAP] = COLOUR_RED,
	};
	if (frame->language)
		return COLOUR_BRIGHT_BLUE;
	return frame->flags & MF_FRAME_INTERPRETER ? COLOUR_MAGENTA : colours[frame->kind];
}

static const struct {
	enum mf_frame_flag flag;
	const char *text;
} suffixes[] = { { MF_FRAME_INLINED, "(inlined)" }, { MF_FRAME_JIT_RUN, "(jit)" }, { MF_FRAME_GUESSED, "(guessed)" } };

void label_print_frame(FILE *stream, const struct mf_frame *frame, const struct label_columns *columns)
{
	struct label_buffer buffer;
	const char *function = label_function(frame, columns->detail, &buffer);
	fputs("  ", stream);
	colour_start(stream, columns->coloured, colour_of(frame));
	int kind_padding = MAX(columns->kind, MIN_KIND_WIDTH) - text_print(stream, label_kind(frame));
	fprintf(stream, "%*s ", MAX(kind_padding, 0), "");
	int padding = columns->name - text_print(stream, function);
	colour_end(stream, columns->coloured);
	if (has_location(frame, columns->detail)) {
		start_column(stream, &padding);
		padding = (frame->module ? columns->location : 0) - print_location(stream, frame);
	}
	colour_start(stream, columns->coloured, COLOUR_FAINT);
	if (frame->module && function != buffer.text) {
		start_column(stream, &padding);
		text_print(stream, frame->module);
	}
	for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
		if (frame->flags & suffixes[i].flag) {
			start_column(stream, &padding);
			fputs(suffixes[i].text, stream);
		}
	}
	colour_end(stream, columns->coloured);
	fputc('\n', stream);
}
