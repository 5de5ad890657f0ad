// labels.h: the words that every text output uses for frames and processes.
#pragma once

#include "mixedframes.h"

#include <limits.h>
#include <stdio.h>

#define UNNAMED_JVM_LABEL "<unnamed JVM code>"

struct label_buffer {
	char text[NAME_MAX + sizeof "+0x0123456789abcdef"];
};

enum label_detail {
	LABEL_INSTRUCTION, // code with no name is labelled with the instruction's offset
	LABEL_FUNCTION,	   // with the function's offset, so that a profile keeps a function together
};

// The frame with its readable function, file and line in place of the raw ones.
struct mf_frame label_readable(const struct mf_frame *frame);
// Whether the frame is known by its source line: it is Python's, has a `language`, or was translated to C.
bool label_is_by_source(const struct mf_frame *frame);
// The frame's name, not escaped. The result may point into `buffer`.
const char *label_function(const struct mf_frame *frame, enum label_detail detail, struct label_buffer *buffer);
// "c", "py", "jit" or "gap", or the frame's language; "" for a marker. Not escaped.
const char *label_kind(const struct mf_frame *frame);
// The width of a column for label_kind, if the frames have this language, which may be NULL.
int label_kind_width(const char *language);
// "Java code" for "java" and " code". To be freed, and not escaped.
char *label_language(const char *language, const char *ending);
// "cpu", "wall" or "gil".
const char *label_mode(enum mf_mode mode);
// ":88", or ":~88" if the line may lag, or nothing.
void label_print_line(FILE *stream, const struct mf_frame *frame);

// How the lines of a stack are laid out.
struct label_columns {
	enum label_detail detail;
	bool coloured;
	int kind, name, location; // widths of the columns; the last is for the file and line
};

// Widens the columns to fit the frame.
void label_widen(struct label_columns *columns, const struct mf_frame *frame);
void label_print_frame(FILE *stream, const struct mf_frame *frame, const struct label_columns *columns);
