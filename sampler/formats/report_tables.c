#include "formats/report_tables.h"

#include "common/labels.h"
#include "profile/titles.h"

#include <string.h>

// Lines on a terminal, headings included.
enum { LEAST_OF_TABLE = 3, PLENTY_OF_FUNCTIONS = 7, PLENTY_OF_MEMBERS = 4, PLENTY_OF_STACK = 7 };

struct row {
	size_t index; // of the row's function, thread or process
	uint64_t own, total;
	uint64_t busy; // the part of `own` in stacks that are not idle
	size_t members;
	const struct profile_stack *counted_for; // the last stack added to `total`, so that recursion counts once
};

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;
	if (a->busy != b->busy)
		return COMPARE(b->busy, a->busy);
	if (a->own != b->own)
		return COMPARE(b->own, a->own);
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->index, b->index);
}

static struct row *rank_functions(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct row *rows = alloc_zeroed(profile->frames.functions.count, sizeof *rows);
	EACH(stack, &profile->stacks) {
		uint64_t count = stack->measures.count;
		for (size_t depth = 0; depth < stack->depth; depth++) {
			struct row *row = &rows[stack->frames[depth]->function->index];
			uint64_t own = depth + 1 == stack->depth ? count : 0;
			row->index = stack->frames[depth]->function->index;
			row->own += own;
			row->total += row->counted_for == stack ? 0 : count;
			row->counted_for = stack;
			row->busy += report->is_idle[stack - profile->stacks.items] ? 0 : own;
		}
	}
	qsort(rows, profile->frames.functions.count, sizeof *rows, compare_rows);
	return rows;
}

// "py  serve  serve.py:34". To be freed.
static char *spell_frame(const struct report *report, const struct frame *frame, int name_width)
{
	struct mf_frame labelled = frame_for_labels(frame);
	char *name = sheet_pad(frame->function->name, name_width);
	char *location = origins_locate(&report->origins, frame);
	char *text = alloc_format("%-*s %s  %s%s", report->kind_width,
				  frame->function->category == CATEGORY_ROOT ? "" : label_kind(&labelled), name,
				  location, frame->flags & MF_FRAME_GUESSED ? "  (guessed)" : "");
	free(name);
	free(location);
	return text;
}

void report_add_functions(struct report *report)
{
	const struct profile *profile = report->profile;
	struct function *const *functions = profile->frames.functions.items;
	struct row *rows = rank_functions(report);
	size_t count = 0;
	int width = 0;
	for (; count < profile->frames.functions.count && rows[count].total; count++)
		if (count < (size_t)report->sheet.rows || !report->sheet.rows)
			sheet_widen(&width, functions[rows[count].index]->name, WIDEST_NAME);
	sheet_start_section(&report->sheet, RANK_FUNCTIONS, LEAST_OF_TABLE, PLENTY_OF_FUNCTIONS);
	sheet_add_heading(&report->sheet, alloc_copy("   own   total  function"));
	for (size_t i = 0; i < count; i++) {
		char *text = spell_frame(report, &(struct frame){ .function = functions[rows[i].index] }, width);
		sheet_add_row(&report->sheet,
			      alloc_format("%5.1f%%  %5.1f%%  %s", split_share(&profile->split, rows[i].own),
					   split_share(&profile->split, rows[i].total), text));
		free(text);
	}
	free(rows);
}

static int compare_commands(const void *left, const void *right, void *arg)
{
	const struct process_info *processes = arg;
	const struct row *a = left;
	const struct row *b = right;
	int order = strcmp(processes[a->index].command, processes[b->index].command);
	return order ? order : COMPARE(a->index, b->index);
}

// Gives the number of rows that are left.
static size_t merge_by_command(const struct profile *profile, struct row *rows, size_t count)
{
	struct process_info *processes = profile->processes.items;
	qsort_r(rows, count, sizeof *rows, compare_commands, processes);
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		if (kept && strcmp(processes[rows[kept - 1].index].command, processes[rows[i].index].command) == 0)
			rows[kept - 1].own += rows[i].own;
		else
			rows[kept++] = rows[i];
		rows[kept - 1].members++;
	}
	return kept;
}

static char *name_member(const struct profile *profile, const struct row *row)
{
	if (profile->has_thread_roots)
		return profile_thread_title(profile, &profile->threads.items[row->index]);
	const struct process_info *process = &profile->processes.items[row->index];
	if (row->members > 1)
		return alloc_format("%zu processes: %s", row->members, process_info_short_command(process));
	char *name = profile_process_name(profile, process);
	char *title =
		process->pid ? alloc_format("%s: %s", name, process_info_short_command(process)) : alloc_copy(name);
	free(name);
	return title;
}

void report_add_members(struct report *report)
{
	const struct profile *profile = report->profile;
	bool by_thread = profile->has_thread_roots;
	size_t count = by_thread ? profile->threads.count : profile->processes.count;
	if (!by_thread && !profile->has_process_roots)
		return;
	struct row *rows = alloc_zeroed(count, sizeof *rows);
	for (size_t i = 0; i < count; i++)
		rows[i].index = i;
	uint64_t busy = 0;
	EACH(stack, &profile->stacks) {
		if (report->is_idle[stack - profile->stacks.items])
			continue;
		rows[by_thread ? stack->thread : profile->threads.items[stack->thread].process].own +=
			stack->measures.count;
		busy += stack->measures.count;
	}
	count = by_thread ? count : merge_by_command(profile, rows, count);
	qsort(rows, count, sizeof *rows, compare_rows);
	sheet_start_section(&report->sheet, by_thread ? RANK_LIBRARIES : RANK_DETAILS, 2, PLENTY_OF_MEMBERS);
	if (count == 1 && !by_thread)
		count = 0;
	if (busy && count)
		sheet_add_heading(&report->sheet, alloc_format("  busy  %s", by_thread ? "thread" : "process"));
	for (size_t i = 0; i < count && rows[i].own; i++) {
		char *name = name_member(profile, &rows[i]);
		sheet_add_row(&report->sheet,
			      alloc_format("%5.1f%%  %s", PERCENT * (double)rows[i].own / (double)busy, name));
		free(name);
	}
	free(rows);
}

// Stacks with the same frames are neighbours, whatever their threads. NULL if all stacks are idle.
static const struct profile_stack *find_hottest(const struct report *report, uint64_t *most)
{
	const struct stack_list *stacks = &report->profile->stacks;
	const struct profile_stack *hottest = NULL;
	uint64_t count = 0;
	*most = 0;
	for (size_t i = 0; i < stacks->count; i++) {
		count = i && profile_have_same_frames(&stacks->items[i - 1], &stacks->items[i]) ? count : 0;
		count += report->is_idle[i] ? 0 : stacks->items[i].measures.count;
		if (count > *most) {
			*most = count;
			hottest = &stacks->items[i];
		}
	}
	return hottest;
}

void report_add_hottest_stack(struct report *report)
{
	uint64_t count;
	const struct profile_stack *stack = find_hottest(report, &count);
	if (!stack)
		return;
	int width = 0;
	for (size_t depth = 0; depth < stack->depth; depth++)
		sheet_widen(&width, stack->frames[depth]->function->name, WIDEST_NAME);
	sheet_start_section(&report->sheet, RANK_DETAILS, LEAST_OF_TABLE + 1, PLENTY_OF_STACK);
	sheet_add_heading(&report->sheet, alloc_format("The hottest stack, with %.1f%% of samples:",
						       split_share(&report->profile->split, count)));
	for (size_t depth = stack->depth; depth-- > 0;) {
		char *text = spell_frame(report, stack->frames[depth], width);
		sheet_add_row(&report->sheet, alloc_format("  %s", text));
		free(text);
	}
}
