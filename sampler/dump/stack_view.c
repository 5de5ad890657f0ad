#include "dump/stack_view.h"

#include "common/text.h"
#include "common/viewed.h"
#include "dump/paths.h"

#define MAX_CYCLE_LENGTH 64
// Shorter repeats are easier to read unfolded.
#define MIN_FOLDED_REPEATS 3
#define MIN_FOLDED_FRAMES 8
#define MAX_SOURCE_WIDTH 160

static bool stands_for_wrapper(const struct viewed_stack *viewed, size_t index)
{
	const struct mf_frame *outer = viewed->frames.items[index]->inlined_into;
	if (!outer)
		return false;
	while (outer && outer->flags & MF_FRAME_WRAPPER && viewed->showing.items[++index] == MF_FOLDED)
		outer = outer->inlined_into;
	return !outer;
}

// The view of saved dumps only hides.
static void fold_as_saved(struct viewed_stack *viewed)
{
	for (size_t i = 0; i < viewed->frames.count; i++)
		if (viewed->showing.items[i] == MF_SHOWN && saved_frame_of(viewed->frames.items[i])->is_folded)
			viewed->showing.items[i] = MF_FOLDED;
}

struct stack stack_of_task(const struct dump *dump, const struct mf_task_stack *task)
{
	struct viewed_stack viewed = { 0 };
	for (size_t i = 0; i < task->depth; i++)
		viewed_add(&viewed, dump_frame(dump, task->sites[i]));
	viewed_finish(&viewed, dump->options->view);
	if (dump->saved)
		fold_as_saved(&viewed);
	struct stack stack = { 0 };
	for (size_t i = 0, site = 0; i < viewed.frames.count; i++) {
		struct stack_line line = { viewed.frames.items[i], task->locals ? task->locals[site] : NULL,
					   viewed.showing.items[i] == MF_FOLDED, stands_for_wrapper(&viewed, i) };
		if (viewed.showing.items[i] == MF_SHOWN || (line.is_folded && dump->options->json))
			list_push(&stack.lines, line);
		site += !line.frame->inlined_into;
	}
	viewed_free(&viewed);
	return stack;
}

struct stack stack_of(const struct dump *dump, const struct mf_thread *thread)
{
	return stack_of_task(dump, &(struct mf_task_stack){
					   .depth = thread->depth, .sites = thread->sites, .locals = thread->locals });
}

void stack_free(struct stack *stack)
{
	list_free(&stack->lines);
}

struct stack_style stack_style_for(const struct dump *dump)
{
	return (struct stack_style){ .columns = { .detail = LABEL_INSTRUCTION, .coloured = dump->options->coloured },
				     .shows_locals = dump->options->wants & MF_WANT_LOCALS };
}

void stack_widen(struct stack_style *style, const struct stack *stack)
{
	EACH(line, &stack->lines) {
		struct mf_frame readable = label_readable(line->frame);
		label_widen(&style->columns, &readable);
	}
}

void stack_print_source(FILE *stream, struct dump *dump, const struct mf_frame *frame)
{
	struct mf_frame readable = label_readable(frame);
	const char *line = dump_source_line(dump, &readable);
	if (!line)
		return;
	char *text = text_fit(line, MAX_SOURCE_WIDTH, TEXT_CUT_END);
	fprintf(stream, "        | %s\n", text);
	free(text);
}

void stack_print_line(FILE *stream, struct dump *dump, const struct stack *stack, size_t index,
		      const struct stack_style *style)
{
	struct mf_frame shown = label_readable(stack->lines.items[index].frame);
	if (stack->lines.items[index].stands_for_wrapper)
		shown.flags &= ~(unsigned)MF_FRAME_INLINED;
	if (shown.file && !dump->options->full_paths)
		shown.file = path_shorten(shown.file, dump->directory);
	if (style->numbered)
		fprintf(stream, "%c#%-*zu", index == style->selected ? '>' : ' ',
			snprintf(NULL, 0, "%zu", stack->lines.count - 1), index);
	label_print_frame(stream, &shown, &style->columns);
}

void stack_print_variable(FILE *stream, const char *indent, const struct mf_variable *variable)
{
	fputs(indent, stream);
	text_print(stream, variable->name);
	fputs(" = ", stream);
	text_print(stream, variable->value);
	fputc('\n', stream);
}

static bool are_same(const struct stack_line *a, const struct stack_line *b, const struct stack_style *style)
{
	return a->frame == b->frame && (!style->shows_locals || a->locals == b->locals);
}

bool stack_looks_like(const struct stack *stack, const struct stack *other, const struct stack_style *style)
{
	bool is_alike = stack->lines.count == other->lines.count;
	for (size_t i = 0; is_alike && i < stack->lines.count; i++)
		is_alike = are_same(&stack->lines.items[i], &other->lines.items[i], style);
	return is_alike;
}

struct cycle {
	size_t length, repeats; // the cycle's first occurrence is not counted as a repeat
};

static struct cycle find_cycle(const struct stack_line *lines, size_t count, const struct stack_style *style)
{
	for (size_t length = 1; length <= MAX_CYCLE_LENGTH && length < count; length++) {
		size_t same = 0;
		while (length + same < count && are_same(&lines[same], &lines[length + same], style))
			same++;
		size_t repeats = same / length;
		if (repeats >= MIN_FOLDED_REPEATS && repeats * length >= MIN_FOLDED_FRAMES)
			return (struct cycle){ length, repeats };
	}
	return (struct cycle){ 1, 0 };
}

void stack_print(FILE *stream, struct dump *dump, const struct stack *stack, const struct stack_style *style)
{
	size_t count = stack->lines.count;
	for (size_t at = 0; at < count;) {
		struct cycle cycle =
			find_cycle(stack->lines.items + at, dump->options->no_group ? 0 : count - at, style);
		for (size_t i = at; i < at + cycle.length; i++) {
			stack_print_line(stream, dump, stack, i, style);
			if (dump->options->source)
				stack_print_source(stream, dump, stack->lines.items[i].frame);
			for (const struct mf_variable *variable = stack->lines.items[i].locals;
			     variable && style->shows_locals; variable = variable->next)
				stack_print_variable(stream, "        ", variable);
		}
		if (cycle.repeats && cycle.length == 1)
			fprintf(stream, "  ... the frame above, %zu more times\n", cycle.repeats);
		else if (cycle.repeats)
			fprintf(stream, "  ... the %zu frames above, %zu more times\n", cycle.length, cycle.repeats);
		at += cycle.length * (cycle.repeats + 1);
	}
}
