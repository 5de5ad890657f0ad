// stack_view.h: a stack as lines of text.
#pragma once

#include "common/labels.h"
#include "dump/dump.h"

// One frame of a stack. An inlined call has a line of its own.
struct stack_line {
	const struct mf_frame *frame;
	const struct mf_variable *locals;
	bool is_folded;		 // only JSON has such lines
	bool stands_for_wrapper; // it was inlined, but only into wrappers that are folded
};

struct stack {
	LIST(struct stack_line) lines; // innermost first
};

struct stack stack_of(const struct dump *dump, const struct mf_thread *thread);
struct stack stack_of_task(const struct dump *dump, const struct mf_task_stack *task);
void stack_free(struct stack *stack);

struct stack_style {
	struct label_columns columns;
	bool numbered, shows_locals;
	size_t selected; // the line that gets a '>', if lines are numbered
};

struct stack_style stack_style_for(const struct dump *dump);
bool stack_looks_like(const struct stack *stack, const struct stack *other, const struct stack_style *style);
// Widens the style's columns to fit the stack.
void stack_widen(struct stack_style *style, const struct stack *stack);
void stack_print(FILE *stream, struct dump *dump, const struct stack *stack, const struct stack_style *style);
void stack_print_line(FILE *stream, struct dump *dump, const struct stack *stack, size_t index,
		      const struct stack_style *style);
void stack_print_source(FILE *stream, struct dump *dump, const struct mf_frame *frame);
void stack_print_variable(FILE *stream, const char *indent, const struct mf_variable *variable);
