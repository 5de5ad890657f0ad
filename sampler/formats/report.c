// report.c: where time went and why, the user's own code first.
#include "analysis/remarks.h"
#include "analysis/suspects.h"
#include "common/labels.h"
#include "formats/diff_report.h"
#include "formats/formats.h"
#include "formats/report_tables.h"
#include "profile/titles.h"
#include "profile/trust.h"

#include <string.h>

// Lines on a terminal, headings included.
enum { LEAST_OF_LEAD = 4, PLENTY_OF_LEAD = 7, LEAST_OF_LIBRARIES = 3, PLENTY_OF_LIBRARIES = 4, PLENTY_OF_IDLE = 4 };
// In percent. Smaller suspects come last, so that in a file they do not push the remarks off the first screen.
#define NOTABLE_SHARE 1.0
#define MAX_LEADING 12
#define LEAST_LEADING_TASKS 5 // one slow request is a small share beside a thousand timers

static void add_heading(struct report *report)
{
	const struct profile *profile = report->profile;
	char *summary = profile_summary(profile);
	char *origin = profile_origin(profile);
	sheet_start_section(&report->sheet, RANK_LEAD, 1, 2);
	sheet_add_title(&report->sheet, profile_title(profile));
	bool saves_line = report->sheet.rows && *origin;
	sheet_add_prose(&report->sheet, saves_line ? alloc_format("%s; %s", summary, origin) : alloc_copy(summary));
	sheet_add_prose(&report->sheet, alloc_copy(saves_line ? "" : origin));
	free(summary);
	free(origin);
}

static void add_suspects(struct report *report, const struct suspect *suspects, size_t count, bool has_two_shares)
{
	int name_width = 0;
	int location_width = 0;
	for (size_t i = 0; i < count; i++) {
		sheet_widen(&name_width, suspects[i].function, WIDEST_NAME);
		sheet_widen(&location_width, suspects[i].location, WIDEST_LOCATION);
	}
	for (size_t i = 0; i < count; i++)
		sheet_add_hanging(&report->sheet,
				  sheet_spell_suspect(&suspects[i], has_two_shares, name_width, location_width),
				  alloc_copy(suspects[i].activity));
}

static size_t count_leading(const struct suspects *suspects)
{
	size_t count = 0;
	while (count < MIN(suspects->count, MAX_LEADING) && suspects->items[count].prominence >= NOTABLE_SHARE)
		count++;
	return MAX(count, MIN(suspects->count, suspects->is_of_tasks ? LEAST_LEADING_TASKS : 1));
}

static void add_lead(struct report *report, const struct suspects *threads, const struct suspects *tasks)
{
	const struct findings *findings = &report->findings;
	char *load = remark_on_load(findings);
	bool has_two_shares = suspects_have_two_shares(threads, findings);
	sheet_start_section(&report->sheet, RANK_LEAD, LEAST_OF_LEAD + has_two_shares, PLENTY_OF_LEAD);
	if (*load || threads->count)
		sheet_add_heading(&report->sheet, alloc_copy(*load ? load : "By your code:"));
	free(load);
	if (has_two_shares)
		sheet_add_row(&report->sheet, alloc_format("busy  %4s  (shares of the busy time, and of the samples)",
							   label_mode(findings->mode)));
	add_suspects(report, threads->items, count_leading(threads), has_two_shares);

	char *awaiting = remark_on_tasks(findings);
	sheet_start_section(&report->sheet, RANK_LEAD, LEAST_OF_LEAD - 1, PLENTY_OF_LEAD);
	if (*awaiting)
		sheet_add_heading(&report->sheet, alloc_copy(awaiting));
	free(awaiting);
	add_suspects(report, tasks->items, count_leading(tasks), false);
}

// Each is a section, so that a long one that does not fit costs no other its place.
static void add_remarks(struct report *report)
{
	char *(*const remarks[])(const struct findings *) = { remark_on_stalls,	     remark_on_gil,
							      remark_on_collections, remark_on_crowding,
							      remark_on_doubts,	     remark_on_stand_ins,
							      remark_on_inlining };
	for (size_t i = 0; i < COUNT(remarks); i++) {
		sheet_start_section(&report->sheet, RANK_REMARKS, 1, 1);
		sheet_add_prose(&report->sheet, remarks[i](&report->findings));
	}
}

static void add_split(struct report *report)
{
	const struct profile *profile = report->profile;
	if (!profile->stacks.count || !profile->has_states || !split_has_runtime(&profile->split) ||
	    profile->python_only)
		return;
	char *split = split_describe_code(&profile->split);
	sheet_start_section(&report->sheet, RANK_FUNCTIONS, 1, 1);
	sheet_add_prose(&report->sheet, alloc_format("%s%s", *split ? "Samples: " : "", split));
	free(split);
}

static int compare_libraries(const void *left, const void *right)
{
	const struct named_time *a = *(const struct named_time *const *)left;
	const struct named_time *b = *(const struct named_time *const *)right;
	int order = COMPARE(b->own, a->own);
	order = order ? order : COMPARE(b->total, a->total);
	return order ? order : strcmp(a->name, b->name);
}

static void add_libraries(struct report *report)
{
	typeof(report->findings.libraries.list) *libraries = &report->findings.libraries.list;
	double busy = 0;
	EACH(part, &report->findings.parts)
		busy += (*part)->is_task || (*part)->verdict.idleness ? 0 : (*part)->seconds;
	list_sort(libraries, compare_libraries);
	sheet_start_section(&report->sheet, RANK_LIBRARIES, LEAST_OF_LIBRARIES, PLENTY_OF_LIBRARIES);
	if (libraries->count && busy > 0)
		sheet_add_heading(&report->sheet, alloc_copy("   own   total  library, in busy time"));
	for (size_t i = 0; i < libraries->count && busy > 0; i++)
		sheet_add_row(&report->sheet,
			      alloc_format("%5.1f%%  %5.1f%%  %s", PERCENT * libraries->items[i]->own / busy,
					   PERCENT * libraries->items[i]->total / busy, libraries->items[i]->name));
}

static void add_minor_suspects(struct report *report, const struct suspects *suspects, const char *heading,
			       bool has_two_shares)
{
	size_t leading = count_leading(suspects);
	sheet_start_section(&report->sheet, RANK_DETAILS + 1, 2, 2);
	if (leading == suspects->count)
		return;
	sheet_add_heading(&report->sheet, alloc_copy(heading));
	add_suspects(report, suspects->items + leading, suspects->count - leading, has_two_shares);
}

// If nothing is busy, what is idle is all that there is to tell.
static void add_idle(struct report *report, const struct suspects *idle, unsigned rank)
{
	sheet_start_section(&report->sheet, rank, 2, PLENTY_OF_IDLE);
	if (idle->count)
		sheet_add_heading(&report->sheet, alloc_copy("Set aside, as shares of the idle time:"));
	add_suspects(report, idle->items, idle->count, false);
}

void write_report(FILE *stream, const struct profile *profile)
{
	if (profile->comparison) {
		write_diff_report(stream, profile);
		return;
	}
	struct report report = { sheet_open(stream), profile,
				 .is_idle = alloc_zeroed(profile->stacks.count, sizeof(bool)) };
	report.kind_width = label_kind_width(frames_language(&profile->frames));
	findings_add(&report.findings, profile, report.is_idle);
	report.findings.length = profile_counted_seconds(profile);
	origins_update(&report.origins, &profile->frames);
	struct suspects threads = suspects_rank(&report.findings, SUSPECT_THREADS);
	struct suspects tasks = suspects_rank(&report.findings, SUSPECT_TASKS);
	struct suspects idle = suspects_rank(&report.findings, SUSPECT_IDLE);
	bool is_all_idle = !threads.count && !tasks.count;
	add_heading(&report);
	add_lead(&report, &threads, &tasks);
	add_remarks(&report);
	add_split(&report);
	EACH(warning, &profile->warnings) {
		bool is_minor =
			profile->has_causes && !is_all_idle && trust_misses_only_waits(*warning); // the survey has them
		sheet_add_warning(&report.sheet, is_minor ? RANK_DETAILS : RANK_WARNINGS, *warning, is_minor);
	}
	if (is_all_idle)
		add_idle(&report, &idle, RANK_LIBRARIES);
	add_libraries(&report);
	report_add_members(&report);
	report_add_hottest_stack(&report);
	if (!is_all_idle)
		add_idle(&report, &idle, RANK_DETAILS);
	add_minor_suspects(&report, &threads,
			   "The rest of the busy time:", suspects_have_two_shares(&threads, &report.findings));
	add_minor_suspects(&report, &tasks, "The rest of the tasks' time:", false);
	if (profile->stacks.count)
		report_add_functions(&report);
	sheet_finish(&report.sheet);
	suspects_free(&threads);
	suspects_free(&tasks);
	suspects_free(&idle);
	findings_clear(&report.findings);
	origins_free(&report.origins);
	free(report.is_idle);
}
