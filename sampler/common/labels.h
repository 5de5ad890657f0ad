// labels.h: the words that every text output uses for frames and processes.
#pragma once

#include "mixedframes.h"

#include <limits.h>
#include <stdio.h>

struct label_buffer {
	char text[NAME_MAX + sizeof "+0x0123456789abcdef"];
};

enum label_detail {
	LABEL_INSTRUCTION, // code with no name is told by its own offset
	LABEL_FUNCTION,	   // by its function's, so that a profile does not fall to pieces
};

// Not escaped. The result may point into `buffer`.
const char *label_function(const struct mf_frame *frame, enum label_detail detail, struct label_buffer *buffer);
// "c", "py", "jit" or "gap".
const char *label_kind(const struct mf_frame *frame);
// "cpu", "wall" or "gil".
const char *label_mode(enum mf_mode mode);
// "Process 4121: python3 serve.py  (CPython 3.12.4)", with no newline.
void label_print_process(FILE *stream, const struct mf_process *process);
// ":88", or ":~88" if it may lag, or nothing.
void label_print_line(FILE *stream, const struct mf_frame *frame);

// How the lines of a stack are laid out.
struct label_columns {
	enum label_detail detail;
	bool coloured;
	int name, location; // widths
};

// Makes room for this frame too.
void label_widen(struct label_columns *columns, const struct mf_frame *frame);
void label_print_frame(FILE *stream, const struct mf_frame *frame, const struct label_columns *columns);
