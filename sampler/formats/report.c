// report.c: where time went, in one screen.
#include "common/labels.h"
#include "common/text.h"
#include "formats/formats.h"

#define SCREEN_LINES 24
#define SCREEN_COLUMNS 100 // for counting the lines that a warning fills
#define MAX_TITLE_WIDTH 200
#define MIN_FUNCTIONS 5
#define SHOWN_THREADS 3
#define SHOWN_FRAMES 8

struct row {
	size_t index; // of the row's function or thread
	uint64_t own, total;
	uint64_t beneath; // for a Python function: samples in native code that the function called directly
	const struct profile_stack *counted_for; // the last stack added to `total`, so that recursion counts once
};

static int compare_heat(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;
	if (a->own != b->own)
		return COMPARE(b->own, a->own);
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->index, b->index);
}

// Where the interpreter's time is spread thin, own time alone would name no Python function.
static int compare_interest(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;
	int order = COMPARE(b->own + b->beneath, a->own + a->beneath);
	return order ? order : compare_heat(a, b);
}

// How many frames are younger than the stack's innermost Python frame; the stack's depth if no frame is Python's.
static size_t native_depth(const struct profile_stack *stack)
{
	size_t depth = 0;
	while (depth < stack->depth && stack->frames[stack->depth - 1 - depth]->function->category != CATEGORY_PYTHON)
		depth++;
	return depth;
}

static bool is_code(const struct frame *frame)
{
	return frame->function->category != CATEGORY_ROOT;
}

static struct row *rank_functions(const struct profile *profile, size_t most)
{
	struct row *rows = alloc_zeroed(profile->frames.functions.count, sizeof *rows);
	EACH(stack, &profile->stacks) {
		for (size_t depth = 0; depth < stack->depth; depth++) {
			bool is_innermost = depth + 1 == stack->depth;
			if (!is_code(stack->frames[depth]) && !is_innermost)
				continue;
			struct row *row = &rows[stack->frames[depth]->function->index];
			row->index = stack->frames[depth]->function->index;
			row->own += is_innermost ? stack->measures.count : 0;
			row->total += row->counted_for == stack ? 0 : stack->measures.count;
			row->counted_for = stack;
		}
		size_t natives = native_depth(stack);
		if (natives && natives < stack->depth)
			rows[stack->frames[stack->depth - 1 - natives]->function->index].beneath +=
				stack->measures.count;
	}
	size_t count = profile->frames.functions.count;
	qsort(rows, count, sizeof *rows, compare_interest);
	qsort(rows, most < count ? most : count, sizeof *rows, compare_heat);
	return rows;
}

static struct mf_frame row_frame(const struct profile *profile, const struct row *row)
{
	return frame_for_labels(&(struct frame){ .function = profile->frames.functions.items[row->index] });
}

static void print_functions(FILE *stream, const struct profile *profile, size_t most)
{
	struct row *rows = rank_functions(profile, most);
	size_t shown = 0;
	struct label_columns columns = { .detail = LABEL_FUNCTION };
	for (; shown < most && shown < profile->frames.functions.count && rows[shown].total; shown++) {
		struct mf_frame labelled = row_frame(profile, &rows[shown]);
		label_widen(&columns, &labelled);
	}
	fputs("\n   own   total  function\n", stream);
	for (size_t i = 0; i < shown; i++) {
		struct mf_frame labelled = row_frame(profile, &rows[i]);
		fprintf(stream, "%5.1f%%  %5.1f%%", split_share(&profile->split, rows[i].own),
			split_share(&profile->split, rows[i].total));
		label_print_frame(stream, &labelled, &columns);
	}
	free(rows);
}

static void print_thread(FILE *stream, const struct profile *profile, const struct profile_thread *thread)
{
	const struct process_info *process = &profile->processes.items[thread->process];
	if (profile->has_process_roots)
		fprintf(stream, "process %d%s", process->pid, thread->tid ? ", " : ": ");
	if (thread->tid) {
		fprintf(stream, "thread %d \"", thread->tid);
		text_print(stream, thread->name ? thread->name : "");
		fputc('"', stream);
		return;
	}
	char *command = text_fit(process_info_short_command(process), SCREEN_COLUMNS / 2, TEXT_CUT_END);
	fputs(command, stream);
	free(command);
}

static bool has_roots(const struct profile *profile)
{
	return profile->has_thread_roots || profile->has_process_roots;
}

// print_threads, print_line and print_heading give the number of screen lines that they fill.

static size_t print_threads(FILE *stream, const struct profile *profile)
{
	size_t count = profile->threads.count;
	struct row *rows = alloc_zeroed(count, sizeof *rows);
	for (size_t i = 0; i < count; i++)
		rows[i] = (struct row){ i, .own = profile->threads.items[i].count };
	qsort(rows, count, sizeof *rows, compare_heat);
	size_t shown = count < SHOWN_THREADS ? count : SHOWN_THREADS;
	for (size_t i = 0; i < shown; i++) {
		fprintf(stream, "\n%5.1f%%  ", split_share(&profile->split, rows[i].own));
		print_thread(stream, profile, &profile->threads.items[rows[i].index]);
	}
	if (count > shown)
		fprintf(stream, "  (and %zu more)", count - shown);
	fputc('\n', stream);
	free(rows);
	return shown + 1;
}

// Frees the text.
static size_t print_line(FILE *stream, const char *start, char *text)
{
	size_t lines = 0;
	if (*text) {
		int width = fprintf(stream, "%s", start) + text_print(stream, text);
		fputc('\n', stream);
		lines = 1 + (size_t)width / SCREEN_COLUMNS;
	}
	free(text);
	return lines;
}

static size_t print_heading(FILE *stream, const struct profile *profile)
{
	char *title = profile_title(profile);
	size_t lines = print_line(stream, "", text_fit(title, MAX_TITLE_WIDTH, TEXT_CUT_END));
	free(title);
	lines += print_line(stream, "", profile_summary(profile));
	if (profile->stacks.count && profile->split.has_python && !profile->python_only)
		lines += print_line(stream, "", split_describe_code(&profile->split));
	lines += print_line(stream, "", split_describe_interpreter(&profile->split));
	EACH(warning, &profile->warnings)
		lines += print_line(stream, "Warning: ", alloc_copy(*warning));
	return lines;
}

static size_t code_depth(const struct profile_stack *stack)
{
	size_t depth = 0;
	while (depth < stack->depth && is_code(stack->frames[stack->depth - 1 - depth]))
		depth++;
	return depth;
}

static void print_stack(FILE *stream, const struct profile *profile, const struct profile_stack *stack, size_t shown)
{
	fprintf(stream, "\n%.1f%% of samples", split_share(&profile->split, stack->measures.count));
	if (has_roots(profile)) {
		fputs(", in ", stream);
		print_thread(stream, profile, &profile->threads.items[stack->thread]);
	}
	fputs(shown ? ":\n" : ": " EMPTY_STACK_LABEL "\n", stream);
	// Skips some native frames if the calling Python frames would not fit otherwise.
	size_t natives = native_depth(stack);
	size_t before = shown / 2;
	size_t skipped = natives < stack->depth && natives >= shown && shown > 2 ? natives - before : 0;
	shown -= skipped > 0;
	shown = shown < code_depth(stack) - skipped ? shown : code_depth(stack) - skipped;
	struct mf_frame labelled[SHOWN_FRAMES];
	struct label_columns columns = { .detail = LABEL_FUNCTION };
	for (size_t i = 0; i < shown; i++) {
		labelled[i] = frame_for_labels(stack->frames[stack->depth - 1 - i - (i < before ? 0 : skipped)]);
		label_widen(&columns, &labelled[i]);
	}
	for (size_t i = 0; i < shown; i++) {
		if (i == before && skipped)
			fprintf(stream, "  ... %zu more\n", skipped);
		label_print_frame(stream, &labelled[i], &columns);
	}
	if (code_depth(stack) > shown + skipped)
		fprintf(stream, "  ... %zu more\n", code_depth(stack) - shown - skipped);
}

void write_report(FILE *stream, const struct profile *profile)
{
	enum { LINES_ABOVE_A_TABLE = 2 };
	size_t lines = print_heading(stream, profile);
	const struct profile_stack *hottest = NULL;
	EACH(stack, &profile->stacks)
		if (!hottest || stack->measures.count > hottest->measures.count)
			hottest = stack;
	if (!hottest)
		return;
	if (has_roots(profile))
		lines += print_threads(stream, profile);
	lines += LINES_ABOVE_A_TABLE + MIN_FUNCTIONS + LINES_ABOVE_A_TABLE;
	size_t depth = code_depth(hottest);
	size_t frames = depth < SHOWN_FRAMES ? depth : SHOWN_FRAMES;
	while (frames > 1 && lines + frames + (frames < depth) > SCREEN_LINES)
		frames--;
	lines += frames + (frames < depth);
	print_functions(stream, profile, MIN_FUNCTIONS + (lines < SCREEN_LINES ? SCREEN_LINES - lines : 0));
	print_stack(stream, profile, hottest, frames);
}
