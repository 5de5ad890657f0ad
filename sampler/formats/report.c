// report.c: the hottest functions and stacks, as text for a person.
#include "common/cli.h"
#include "common/labels.h"
#include "common/text.h"
#include "formats/formats.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#define SHOWN_FUNCTIONS 15
#define SHOWN_THREADS 10
#define SHOWN_STACKS 3
#define SHOWN_FRAMES 12
#define PERCENT 100.0

struct row {
	const struct mf_frame *frame;	     // in the table of functions
	const struct profile_thread *thread; // in that of threads
	uint64_t own, total;
	const struct named_stack *counted_for; // a recursion counts once
};

struct table {
	struct row **rows;
	size_t count, capacity;
};

static struct row *add_row(struct table *table, struct row row)
{
	if (table->count == table->capacity) {
		table->capacity = 2 * table->capacity + 1;
		table->rows = cli_need(reallocarray(table->rows, table->capacity, sizeof(void *)));
	}
	struct row *copy = cli_allocate(1, sizeof *copy);
	*copy = row;
	table->rows[table->count++] = copy;
	return copy;
}

static int compare_heat(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left;
	const struct row *b = *(const struct row *const *)right;
	if (a->own != b->own)
		return a->own > b->own ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return a->frame ? recording_compare_functions(a->frame, b->frame) : a->thread->tid - b->thread->tid;
}

// Gives how many to show.
static size_t rank(struct table *table, size_t most)
{
	if (table->count)
		qsort(table->rows, table->count, sizeof(void *), compare_heat);
	return table->count < most ? table->count : most;
}

static void free_table(struct table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->rows[i]);
	free(table->rows);
}

static double share(const struct recording *recording, uint64_t count)
{
	return PERCENT * (double)count / (double)recording->stats->samples;
}

static int compare_rows_by_function(const void *a, const void *b)
{
	return recording_compare_functions(((const struct row *)a)->frame, ((const struct row *)b)->frame);
}

static void keep_row(void *row)
{
}

static struct table count_functions(const struct recording *recording)
{
	struct table table = { 0 };
	void *tree = NULL;
	for (size_t i = 0; i < recording->stack_count; i++) {
		const struct named_stack *stack = &recording->stacks[i];
		for (size_t depth = 0; depth < stack->depth; depth++) {
			struct row key = { .frame = stack->frames[depth] };
			struct row **slot = cli_need(tsearch(&key, &tree, compare_rows_by_function));
			if (*slot == &key)
				*slot = add_row(&table, key);
			struct row *row = *slot;
			row->own += depth == 0 ? stack->count : 0;
			row->total += row->counted_for == stack ? 0 : stack->count;
			row->counted_for = stack;
		}
	}
	tdestroy(tree, keep_row);
	return table;
}

static void print_functions(FILE *stream, const struct recording *recording)
{
	struct table table = count_functions(recording);
	size_t shown = rank(&table, SHOWN_FUNCTIONS);
	int width = 0;
	for (size_t i = 0; i < shown; i++)
		width = label_widen(width, table.rows[i]->frame, LABEL_FUNCTION);
	fputs("\n   own   total  function\n", stream);
	for (size_t i = 0; i < shown; i++) {
		struct mf_frame function = *table.rows[i]->frame;
		function.line = 0;
		function.flags &= MF_FRAME_SIGNAL;
		fprintf(stream, "%5.1f%%  %5.1f%%", share(recording, table.rows[i]->own),
			share(recording, table.rows[i]->total));
		label_print_frame(stream, &function, LABEL_FUNCTION, width);
	}
	free_table(&table);
}

static void print_thread(FILE *stream, const struct profile_thread *thread)
{
	fprintf(stream, "thread %d \"", thread->tid);
	text_print(stream, thread->name ? thread->name : "");
	fputc('"', stream);
}

static void print_threads(FILE *stream, const struct recording *recording)
{
	struct table table = { 0 };
	struct row *row = NULL;
	for (size_t i = 0; i < recording->stack_count; i++) {
		if (!row || row->thread != recording->stacks[i].thread)
			row = add_row(&table, (struct row){ .thread = recording->stacks[i].thread });
		row->own += recording->stacks[i].count;
	}
	size_t shown = rank(&table, SHOWN_THREADS);
	fputc('\n', stream);
	for (size_t i = 0; i < shown; i++) {
		fprintf(stream, "%5.1f%%  ", share(recording, table.rows[i]->own));
		print_thread(stream, table.rows[i]->thread);
		fputc('\n', stream);
	}
	if (table.count > shown)
		fprintf(stream, "        and %zu more\n", table.count - shown);
	free_table(&table);
}

static void print_stack(FILE *stream, const struct recording *recording, const struct named_stack *stack)
{
	fprintf(stream, "\n%.1f%% of samples", share(recording, stack->count));
	if (stack->thread) {
		fputs(", in ", stream);
		print_thread(stream, stack->thread);
	}
	fputs(stack->depth ? ":\n" : ": " EMPTY_STACK_LABEL "\n", stream);
	size_t shown = stack->depth < SHOWN_FRAMES ? stack->depth : SHOWN_FRAMES;
	int width = 0;
	for (size_t i = 0; i < shown; i++)
		width = label_widen(width, stack->frames[i], LABEL_FUNCTION);
	for (size_t i = 0; i < shown; i++)
		label_print_frame(stream, stack->frames[i], LABEL_FUNCTION, width);
	if (stack->depth > shown)
		fprintf(stream, "  ... %zu more\n", stack->depth - shown);
}

static int compare_counts(const void *left, const void *right)
{
	const struct named_stack *a = *(const struct named_stack *const *)left;
	const struct named_stack *b = *(const struct named_stack *const *)right;
	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return (a > b) - (a < b);
}

static void print_stacks(FILE *stream, const struct recording *recording)
{
	const struct named_stack **ranked = cli_allocate(recording->stack_count, sizeof(void *));
	for (size_t i = 0; i < recording->stack_count; i++)
		ranked[i] = &recording->stacks[i];
	qsort(ranked, recording->stack_count, sizeof(void *), compare_counts);
	for (size_t i = 0; i < recording->stack_count && i < SHOWN_STACKS; i++)
		print_stack(stream, recording, ranked[i]);
	free(ranked);
}

void write_report(FILE *stream, const struct recording *recording)
{
	const struct stats *stats = recording->stats;
	label_print_process(stream, recording->process);
	fprintf(stream,
		"\n%" PRIu64 " samples in %.1f s at %g Hz, mode %s; %" PRIu64 " with a gap, %" PRIu64
		" dropped, %" PRIu64 " ticks missed\n",
		stats->samples, stats->seconds, recording->rate, recording->mode, stats->samples_with_gap,
		stats->samples_dropped, stats->ticks_missed);
	if (!recording->stack_count)
		return;
	if (recording->stacks[0].thread)
		print_threads(stream, recording);
	print_functions(stream, recording);
	print_stacks(stream, recording);
}
