#include "common/labels.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>

// One long C++ name must not push every other line's place off the screen.
#define MAX_NAME_WIDTH 44

const char *label_function(const struct mf_frame *frame, enum label_detail detail, struct label_buffer *buffer)
{
	if (frame->kind == MF_FRAME_GAP)
		return frame->reason;
	if (frame->flags & MF_FRAME_SIGNAL)
		return "<signal handler called>";
	if (frame->function)
		return frame->function;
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
	return kinds[frame->kind];
}

const char *label_mode(enum mf_mode mode)
{
	static const char *const modes[] = { [MF_MODE_CPU] = "cpu", [MF_MODE_WALL] = "wall", [MF_MODE_GIL] = "gil" };
	return modes[mode];
}

void label_print_process(FILE *stream, const struct mf_process *process)
{
	fprintf(stream, "Process %d:", mf_process_pid(process));
	for (const char *const *word = mf_process_command(process); *word; word++) {
		fputc(' ', stream);
		text_print(stream, *word);
	}
	const struct mf_runtime_info *runtime;
	for (size_t i = 0; (runtime = mf_process_runtime(process, i)); i++)
		fprintf(stream, "  (%s %s)", runtime->title, runtime->version);
}

// Pads only when something follows, so that no line ends in spaces.
static void start_column(FILE *stream, int *padding)
{
	fprintf(stream, "%*s", *padding + 2, "");
	*padding = 0;
}

int label_widen(int name_width, const struct mf_frame *frame, enum label_detail detail)
{
	struct label_buffer buffer;
	int width = frame->kind == MF_FRAME_GAP ? 0 : text_print(NULL, label_function(frame, detail, &buffer));
	return width > name_width && width <= MAX_NAME_WIDTH ? width : name_width;
}

void label_print_line(FILE *stream, const struct mf_frame *frame)
{
	if (frame->line)
		fprintf(stream, ":%s%d", frame->flags & MF_FRAME_LINE_APPROXIMATE ? "~" : "", frame->line);
}

static const struct {
	enum mf_frame_flag flag;
	const char *text;
} marks[] = { { MF_FRAME_INLINED, "(inlined)" }, { MF_FRAME_JIT_RUN, "(jit)" }, { MF_FRAME_GUESSED, "(guessed)" } };

void label_print_frame(FILE *stream, const struct mf_frame *frame, enum label_detail detail, int name_width)
{
	struct label_buffer buffer;
	const char *function = label_function(frame, detail, &buffer);
	fprintf(stream, "  %-3s ", label_kind(frame));
	int padding = name_width - text_print(stream, function);
	padding = padding > 0 ? padding : 0;
	if (frame->file && (frame->kind == MF_FRAME_PYTHON || detail == LABEL_INSTRUCTION)) {
		start_column(stream, &padding);
		text_print(stream, frame->kind == MF_FRAME_PYTHON ? frame->file : basename(frame->file));
		label_print_line(stream, frame);
	}
	if (frame->module && function != buffer.text) {
		start_column(stream, &padding);
		text_print(stream, frame->module);
	}
	for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
		if (frame->flags & marks[i].flag) {
			start_column(stream, &padding);
			fputs(marks[i].text, stream);
		}
	}
	fputc('\n', stream);
}
