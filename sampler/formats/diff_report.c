#include "formats/diff_report.h"

#include "analysis/compare.h"
#include "formats/report_tables.h"
#include "profile/titles.h"
#include "profile/trust.h"

#include <math.h>

enum { PLENTY_OF_CHANGES = 7 }; // lines on a terminal

struct change {
	const struct function *function;
	uint64_t base_count, count;
	double size;				 // in the comparison's unit
	const struct profile_stack *counted_for; // so that recursion counts once
};

// Which frames of a stack its time is counted for.
enum charge { CHARGE_BLAMED, CHARGE_CALLER, CHARGE_INNERMOST, CHARGE_ALL };

struct table {
	enum compared_kind kind;
	enum charge charge;
	unsigned rank;
	const char *heading;
};

static const struct table tables[] = {
	{ COMPARED_THREADS, CHARGE_BLAMED, RANK_LEAD, "your code, with the libraries that it calls" },
	{ COMPARED_WAITS, CHARGE_BLAMED, RANK_LEAD, "your code's waits, which are not among the samples" },
	{ COMPARED_TASKS, CHARGE_BLAMED, RANK_LEAD, "your tasks' awaits" },
	{ COMPARED_THREADS, CHARGE_CALLER, RANK_REMARKS, "time in your other functions that it calls" },
	{ COMPARED_THREADS, CHARGE_INNERMOST, RANK_LIBRARIES, "own time" },
	{ COMPARED_THREADS, CHARGE_ALL, RANK_FUNCTIONS, "total time" },
};

static void count(struct change *changes, const struct frame *frame, const struct profile_stack *stack)
{
	struct change *change = &changes[frame->function->index];
	if (change->counted_for == stack)
		return;
	change->function = frame->function;
	change->base_count += stack->measures.base_count;
	change->count += stack->measures.count;
	change->counted_for = stack;
}

// Gives a change for each function, to be freed. Idle time shrinks by what any other time grows, which would be no
// news.
static struct change *count_all(const struct profile *profile, const struct origins *origins, const struct table *table)
{
	struct change *changes = alloc_zeroed(profile->frames.functions.count, sizeof *changes);
	bool is_surveyed = table->kind == COMPARED_WAITS;
	EACH(stack, is_surveyed ? &profile->survey : &profile->stacks) {
		if (compare_kind(stack, is_surveyed) != table->kind)
			continue;
		struct verdict verdict = compare_verdict(stack, origins);
		if (verdict.idleness)
			continue;
		if (table->charge == CHARGE_BLAMED)
			count(changes, verdict.blamed, stack);
		if (table->charge == CHARGE_CALLER && verdict.caller)
			count(changes, verdict.caller, stack);
		if (table->charge == CHARGE_INNERMOST)
			count(changes, stack->frames[stack->depth - 1], stack);
		for (size_t depth = 0; table->charge == CHARGE_ALL && depth < stack->depth; depth++)
			count(changes, stack->frames[depth], stack);
	}
	return changes;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct change *a = left;
	const struct change *b = right;
	int order = COMPARE(fabs(b->size), fabs(a->size));
	return order ? order : COMPARE(a->function->index, b->function->index);
}

// Leaves the changes that are beyond noise at the start, the largest first. Gives their number.
static size_t rank(const struct profile *profile, enum compared_kind kind, struct change *changes)
{
	const struct comparison *comparison = profile->comparison;
	size_t kept = 0;
	for (size_t i = 0; i < profile->frames.functions.count; i++) {
		struct change change = changes[i];
		change.size = (double)change.count * comparison->now.worth -
			      (double)change.base_count * comparison->base.worth;
		if (change.function && compare_is_significant(comparison, kind, change.base_count, change.count))
			changes[kept++] = change;
	}
	qsort(changes, kept, sizeof *changes, compare_sizes);
	return kept;
}

static char *spell_figures(const struct comparison *comparison, uint64_t base_count, uint64_t now_count)
{
	double base = (double)base_count * comparison->base.worth;
	double now = (double)now_count * comparison->now.worth;
	return comparison->unit == UNIT_SECONDS ?
		       alloc_format("%+7.2fs %7.2fs %7.2fs", now - base, base, now) :
		       alloc_format("%+7.1f%% %7.1f%% %7.1f%%", PERCENT * (now - base), PERCENT * base, PERCENT * now);
}

static size_t add_table(struct sheet *sheet, const struct profile *profile, const struct origins *origins,
			const struct table *table)
{
	struct change *changes = count_all(profile, origins, table);
	size_t count = rank(profile, table->kind, changes);
	int width = 0;
	for (size_t i = 0; i < count; i++)
		sheet_widen(&width, changes[i].function->name, WIDEST_NAME);
	sheet_start_section(sheet, table->rank, 2, PLENTY_OF_CHANGES);
	if (count)
		sheet_add_heading(sheet, alloc_format("  change     base      now  %s", table->heading));
	for (const struct change *change = changes; change < changes + count; change++) {
		char *figures = spell_figures(profile->comparison, change->base_count, change->count);
		char *title = profile_function_title(change->function);
		char *name = sheet_pad(title, width);
		char *location = origins_locate(origins, &(struct frame){ .function = change->function });
		sheet_add_row(sheet, alloc_format("%s  %s  %s%s", figures, name, location,
						  !change->base_count ? "  (new)" :
						  !change->count      ? "  (gone)" :
									""));
		free(figures);
		free(title);
		free(name);
		free(location);
	}
	free(changes);
	return count;
}

static void add_side(struct sheet *sheet, const char *side, const char *title, const char *summary, const char *origin)
{
	sheet_start_section(sheet, RANK_LEAD, 1, 1);
	sheet_add_title(sheet, alloc_format("%s%s", side, title));
	sheet_start_section(sheet, RANK_REMARKS, 1, 1);
	sheet_add_hanging(sheet, alloc_copy("      "), alloc_format("%s%s%s", summary, *origin ? "; " : "", origin));
}

static void add_heading(struct sheet *sheet, const struct profile *profile)
{
	static const char *const units[] = {
		[UNIT_SECONDS] = "In seconds of the whole run.",
		[UNIT_LOAD] = "In time for each second recorded: 100% is one thread all the time.",
		[UNIT_SHARE] = "In shares of the samples, as a profile does not tell its length.",
	};
	const struct comparison *comparison = profile->comparison;
	char *texts[] = { profile_title(profile), profile_summary(profile), profile_origin(profile) };
	add_side(sheet, "Base: ", comparison->base_title, comparison->base_summary, comparison->base_origin);
	add_side(sheet, "Now:  ", texts[0], texts[1], texts[2]);
	for (size_t i = 0; i < COUNT(texts); i++)
		free(texts[i]);
	sheet_start_section(sheet, RANK_LEAD, 1, 1);
	sheet_add_prose(sheet, alloc_format("%s Changes within sampling noise%s are left out.", units[comparison->unit],
					    profile->has_states ? ", and idle time," : ""));
	EACH(warning, &profile->warnings)
		sheet_add_warning(sheet, RANK_WARNINGS, *warning, trust_misses_only_waits(*warning));
}

void write_diff_report(FILE *stream, const struct profile *profile)
{
	struct origins origins = { 0 };
	origins_update(&origins, &profile->frames);
	struct sheet sheet = sheet_open(stream);
	add_heading(&sheet, profile);
	size_t shown = 0;
	for (size_t i = 0; i < COUNT(tables); i++)
		shown += add_table(&sheet, profile, &origins, &tables[i]);
	sheet_start_section(&sheet, RANK_LEAD, 1, 1);
	if (!shown)
		sheet_add_heading(
			&sheet,
			alloc_copy(
				"No function grew or shrank beyond sampling noise. Longer recordings show smaller changes."));
	sheet_finish(&sheet);
	origins_free(&origins);
}
