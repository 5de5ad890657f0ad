#include "analysis/remarks.h"

#include "analysis/groups.h"
#include "analysis/suspects.h"
#include "analysis/workers.h"
#include "common/draft.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

// A share that is not worth a word.
#define NEGLIGIBLE 0.02
// A count of threads that is taken for one, given the noise of a survey.
#define ABOUT_ONE 1.05
#define NOTABLE_WAITERS 0.05
#define NOTABLE_EXCESS 0.2 // of one process's share of the GIL over the average
#define NOTABLE_HOLDER 0.1
#define MOST 0.5
// Below this share of a CPU, the lack is beyond what the noise of so many looks, or our own presence, could explain.
#define CROWDED 0.6
#define MIN_LOOKS_FOR_CROWDING 30
#define MIN_LOOKS_FOR_SHARE 3
#define NOTABLE_IDLENESS 0.1 // of a process's time
#define MOSTLY_TOGETHER 0.8  // the share of the recording that the average process lives for
#define NOTABLE_LINELESS 0.2 // of the running time
#define MAX_NAMED 3

static size_t count_parts_of_tasks(const struct findings *findings)
{
	size_t count = 0;
	EACH(part, &findings->parts)
		count += (*part)->is_task;
	return count;
}

static bool has_threads(const struct findings *findings)
{
	return count_parts_of_tasks(findings) < findings->parts.count;
}

static void print_set_aside(FILE *stream, const struct workers *workers)
{
	static const char *const kinds[IDLENESSES] = {
		[IDLE_ACCEPTING] = "accepting",	    [IDLE_EVENT_LOOP] = "in an idle event loop",
		[IDLE_POOL] = "waiting for work",   [IDLE_JOINING] = "joining others",
		[IDLE_SUPERVISING] = "supervising", [IDLE_BACKGROUND] = "in the background",
	};
	const char *separator = " (set aside: ";
	if (workers->idle_processes) {
		fprintf(stream, "%s%zu idle %s", separator, workers->idle_processes,
			workers->idle_processes == 1 ? "process" : "processes");
		separator = ", ";
	}
	bool has_unit = false;
	for (size_t i = NOT_IDLE + 1; workers->count && i < IDLENESSES; i++) {
		char count[sizeof "18446744073709551615.0"];
		double threads = workers->sum.idle[i] / workers->length;
		snprintf(count, sizeof count, "%.1f", threads);
		if (strcmp(count, "0.0") == 0)
			continue;
		if (strstr(count, ".0"))
			*strchr(count, '.') = '\0';
		fprintf(stream, "%s%s %s%s", separator, count,
			has_unit		? "" :
			strcmp(count, "1") == 0 ? "thread " :
						  "threads ",
			kinds[i]);
		separator = ", ";
		has_unit = true;
	}
	fputs(*separator == ',' ? ")" : "", stream);
}

char *remark_on_load(const struct findings *findings)
{
	struct draft sentence;
	FILE *stream = draft_begin(&sentence);
	struct workers workers = workers_count(findings);
	if (!findings->sees_waits || !has_threads(findings) || !(workers.count + workers.idle_processes))
		return draft_end(&sentence);
	double busy = workers.count ? workers.sum.busy / workers.sum.watched : 0;
	bool has_several = workers.count > 1;
	double at_a_time = workers.sum.watched / workers.length;
	if (has_several)
		fprintf(stream, "%zu %s, ", workers.count, workers.are_alike ? "workers" : "processes");
	if (has_several && at_a_time < MOSTLY_TOGETHER * (double)workers.count)
		fprintf(stream, "%.1f at a time, ", at_a_time);
	if (busy > ABOUT_ONE)
		fprintf(stream, "%.1f threads busy%s on average", busy, has_several ? " in each" : "");
	else
		fprintf(stream, "%s %.0f%%", has_several ? "busy" : "Busy", PERCENT * fmin(busy, 1));
	print_set_aside(stream, &workers);
	return draft_end(&sentence);
}

char *remark_on_tasks(const struct findings *findings)
{
	double busy = 0;
	double idle = 0;
	double length = findings_length(findings);
	EACH(process, &findings->processes) {
		busy += (*process)->busy_tasks;
		idle += (*process)->idle_tasks;
	}
	if (!(busy + idle > 0 && length > 0))
		return alloc_copy("");
	return alloc_format("Tasks: %.1f awaiting on average (set aside: %.1f idle)", busy / length, idle / length);
}

static bool may_not_be_idle(const struct part *part)
{
	return part->verdict.idleness == IDLE_POOL && part->verdict.is_users;
}

static double weigh_by_waits_that_end(const struct part *part)
{
	return part->seconds - part->in_endless_waits;
}

// A wait for a job looks just like one for a free connection. And the waits of an event loop are its tasks'.
char *remark_on_doubts(const struct findings *findings)
{
	struct draft sentence;
	FILE *stream = draft_begin(&sentence);
	struct workers workers = workers_count(findings);
	struct group all = group_select(findings, may_not_be_idle, weigh_by_waits_that_end);
	struct group most = group_largest(all, order_by_function, weigh_by_waits_that_end);
	bool has_tasks = count_parts_of_tasks(findings) > 0;
	if (!has_tasks && workers.sum.idle[IDLE_EVENT_LOOP] > NOTABLE_IDLENESS * workers.sum.watched) {
		fputs("An idle event loop hides what its tasks or greenlets await; --tasks shows that", stream);
	} else if (most.count && workers.count && most.weight > workers.sum.busy && most.weight > workers.sum.watched &&
		   !most.parts[0]->is_task) {
		fputs("Taken for a wait for work, which an exhausted pool looks like too: ", stream);
		text_put_and_free(stream, group_name_function(findings, most, weigh_by_waits_that_end));
	}
	free(all.parts);
	return draft_end(&sentence);
}

static bool holds_gil(const struct part *part)
{
	return part->holding_gil > 0;
}

static double weigh_by_gil(const struct part *part)
{
	return part->holding_gil;
}

static void print_holders(FILE *stream, const struct findings *findings, struct group holders)
{
	struct groups functions = group_split(holders, order_by_function, weigh_by_gil);
	for (size_t i = 0; i < MIN(functions.count, MAX_NAMED); i++) {
		if (i && functions.items[i].weight < NOTABLE_HOLDER * holders.weight)
			break;
		fputs(i ? ", " : "; held by ", stream);
		text_put_and_free(stream, group_name_function(findings, functions.items[i], weigh_by_gil));
		fprintf(stream, " %.0f%%", PERCENT * functions.items[i].weight / holders.weight);
	}
	list_free(&functions);
	EACH(thread, &findings->gil_holders.list)
		if (findings->gil_holders.list.count > 1 && (*thread)->own > MOST * holders.weight && *(*thread)->name)
			fprintf(stream, "; mostly in %s", (*thread)->name);
}

// Python code that computes with no sample of a holder runs in a free-threaded interpreter.
static bool has_gil(const struct findings *findings, struct group holders)
{
	EACH(part, &findings->parts)
		if (!holders.count && (*part)->verdict.doing == DOING_COMPUTES &&
		    (*part)->verdict.blamed->function->category == CATEGORY_PYTHON)
			return false;
	EACH(process, &findings->processes)
		if (process_info_runs_python(&(*process)->info))
			return true;
	return false;
}

char *remark_on_gil(const struct findings *findings)
{
	struct draft sentence;
	FILE *stream = draft_begin(&sentence);
	struct workers workers = workers_count(findings);
	struct group holders = group_select(findings, holds_gil, weigh_by_gil);
	if (findings->has_states && workers.count && has_threads(findings) && has_gil(findings, holders)) {
		// A survey takes a free-threaded interpreter's running threads for holders, but no sample does.
		double held = holders.count ? fmin(workers.sum.holding_gil / workers.sum.watched, 1) : 0;
		double waiters = workers.sum.waiting_for_gil / workers.sum.watched;
		fprintf(stream, "GIL held %.0f%% of the time%s", PERCENT * held,
			findings->lacks_some_threads ? " by these threads" : "");
		if (holders.count && workers.most_holding_gil > held + NOTABLE_EXCESS)
			fprintf(stream, " (%.0f%% in one process)", PERCENT * fmin(workers.most_holding_gil, 1));
		if (waiters >= NOTABLE_WAITERS)
			fprintf(stream, ", %.1f threads wait%s", waiters, workers.count > 1 ? " in each process" : "");
		else if (findings->sees_waits)
			fputs(", no thread waits", stream);
		if (held >= NEGLIGIBLE)
			print_holders(stream, findings, holders);
	}
	free(holders.parts);
	return draft_end(&sentence);
}

static double running_time(const struct findings *findings)
{
	double running = 0;
	EACH(part, &findings->parts)
		running += (*part)->verdict.doing == DOING_WAITS ? 0 : (*part)->seconds;
	return running;
}

static bool collects(const struct part *part)
{
	return part->verdict.doing == DOING_COLLECTS && part->seconds > 0;
}

// The interpreter also collects as it starts and ends.
static void print_place(FILE *stream, const char *before, const struct findings *findings, struct group function)
{
	bool is_python = function_is_by_source(function.parts[0]->verdict.blamed->function);
	fprintf(stream, "%s%s", before, is_python ? "in " : "outside Python functions");
	if (is_python)
		text_put_and_free(stream, group_name_function(findings, function, weigh_by_seconds));
}

char *remark_on_collections(const struct findings *findings)
{
	struct draft sentence;
	FILE *stream = draft_begin(&sentence);
	struct group collections = group_select(findings, collects, weigh_by_seconds);
	double running = running_time(findings);
	const struct part *longest = NULL;
	for (size_t i = 0; i < collections.count; i++)
		if (!longest || collections.parts[i]->longest_collection > longest->longest_collection)
			longest = collections.parts[i];
	if (longest && (longest->longest_collection > 0 || group_sum(collections).looks >= MIN_LOOKS_FOR_SHARE)) {
		fprintf(stream, "Garbage collection %.0f%% of running time", PERCENT * collections.weight / running);
		if (longest->longest_collection > 0) {
			fputs("; longest pause ", stream);
			text_put_and_free(stream, describe_length(longest->longest_collection));
			print_place(stream, ", ", findings, (struct group){ &longest, .count = 1 });
		}
		struct group most = group_largest(collections, order_by_function, weigh_by_seconds);
		if (!(longest->longest_collection > 0) || order_by_function(most.parts[0], longest) != 0)
			print_place(stream, "; most ", findings, most);
	}
	free(collections.parts);
	return draft_end(&sentence);
}

static bool stalls(const struct part *part)
{
	return part->verdict.is_in_callback && part->in_long_turns > 0;
}

static double weigh_by_stall(const struct part *part)
{
	return part->in_long_turns;
}

// What runs at the very end of a long callback has its length too, so functions are ranked by their time in stalls.
char *remark_on_stalls(const struct findings *findings)
{
	struct draft sentence;
	FILE *stream = draft_begin(&sentence);
	struct group all = group_select(findings, stalls, weigh_by_stall);
	struct groups functions = group_split(all, order_by_function, weigh_by_stall);
	for (size_t i = 0; i < MIN(functions.count, MAX_NAMED); i++) {
		if (i && functions.items[i].weight < NEGLIGIBLE * all.weight)
			break;
		fputs(i ? ", " : "Event loop stalled for up to ", stream);
		text_put_and_free(stream, describe_length(group_sum(functions.items[i]).longest_turn));
		fputs(" by ", stream);
		text_put_and_free(stream, group_name_function(findings, functions.items[i], weigh_by_stall));
	}
	list_free(&functions);
	free(all.parts);
	return draft_end(&sentence);
}

char *remark_on_crowding(const struct findings *findings)
{
	if (findings->looks_at_ready < MIN_LOOKS_FOR_CROWDING || findings->on_cpu >= CROWDED * findings->ready)
		return alloc_copy("");
	return alloc_format("Threads that were ready to run got a CPU only %.0f%% of the time",
			    PERCENT * findings->on_cpu / findings->ready);
}

// A profile may have been made without any.
static bool has_lines(const struct findings *findings)
{
	EACH(frame, &findings->frames.all)
		if ((*frame)->line)
			return true;
	return false;
}

char *remark_on_inlining(const struct findings *findings)
{
	const struct named_time *most = NULL;
	double lineless = 0;
	EACH(method, &findings->lineless_methods.list) {
		if (findings_is_native_method(findings, (*method)->name))
			continue;
		lineless += (*method)->own;
		most = !most || (*method)->own > most->own ? *method : most;
	}
	if (!most || lineless <= NOTABLE_LINELESS * running_time(findings) || !has_lines(findings))
		return alloc_copy("");
	return alloc_format("A Java method without a line, like %s, includes the time of any inlined into it",
			    most->name);
}

char *remark_on_stand_ins(const struct findings *findings)
{
	bool has_python_frames = false;
	EACH(part, &findings->parts) {
		if ((*part)->verdict.is_users)
			return alloc_copy("");
		has_python_frames |=
			!(*part)->verdict.idleness && (*part)->verdict.blamed->function->category == CATEGORY_PYTHON;
	}
	return alloc_copy(
		has_python_frames ?
			"No code outside the standard library and site-packages was seen, so installed code stands in." :
			"");
}
