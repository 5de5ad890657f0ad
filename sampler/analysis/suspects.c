#include "analysis/suspects.h"

#include "analysis/groups.h"
#include "common/clock.h"
#include "common/draft.h"
#include "common/text.h"
#include "profile/causes.h"
#include "profile/titles.h"

#include <math.h>
#include <string.h>

// Shares of a function's time.
#define NOTABLE_ACTIVITY 0.1
#define NOTABLE_WAIT 0.03 // a few waits tell of many queries, whose other costs hide in a library
#define NOTABLE_CALLER 0.2
#define MOST 0.5
#define NEARLY_ALL 0.8	 // of a wait's time
#define MUCH_SAMPLED 0.2 // of the busy time
#define MIN_LOOKS_FOR_MANY 5

char *describe_length(double seconds)
{
	return seconds < 1 ? alloc_format("%.0f ms", seconds * MS_PER_SECOND) : alloc_format("%.1f s", seconds);
}

static size_t index_of(const struct function *function)
{
	return function ? function->index + 1 : 0;
}

static const struct function *calling_function(const struct part *part)
{
	return part->verdict.caller ? part->verdict.caller->function : NULL;
}

static int order_by_caller(const struct part *a, const struct part *b)
{
	return COMPARE(index_of(calling_function(a)), index_of(calling_function(b)));
}

static int order_by_callers_line(const struct part *a, const struct part *b)
{
	return COMPARE(a->verdict.caller->index, b->verdict.caller->index);
}

static int order_by_callee(const struct part *a, const struct part *b)
{
	return COMPARE(index_of(a->verdict.through), index_of(b->verdict.through));
}

static int order_by_method(const struct part *a, const struct part *b)
{
	const struct frame *first = a->verdict.method;
	const struct frame *second = b->verdict.method;
	return COMPARE(index_of(first ? first->function : NULL), index_of(second ? second->function : NULL));
}

static int order_by_methods_line(const struct part *a, const struct part *b)
{
	return COMPARE(a->verdict.method->index, b->verdict.method->index);
}

static int order_by_activity(const struct part *a, const struct part *b)
{
	if (a->verdict.doing != b->verdict.doing)
		return COMPARE(a->verdict.doing, b->verdict.doing);
	if (a->verdict.jvm != b->verdict.jvm)
		return COMPARE(a->verdict.jvm, b->verdict.jvm);
	if (a->is_task)
		return order_by_callee(a, b);
	return a->verdict.cause != b->verdict.cause ? COMPARE(a->verdict.cause, b->verdict.cause) :
						      text_compare(a->verdict.library, b->verdict.library);
}

static int order_by_awaited(const struct part *a, const struct part *b)
{
	return text_compare(a->awaited, b->awaited);
}

// A short connection may be gone before its address is known.
static double weigh_if_named(const struct part *part)
{
	return part->awaited ? part->seconds : 0;
}

static void print_cause(FILE *stream, struct group waits, const struct part *sum)
{
	struct groups objects = group_split(waits, order_by_awaited, weigh_if_named);
	size_t named = 0;
	EACH(object, &objects)
		named += object->weight > 0;
	bool are_short = sum->looks >= MIN_LOOKS_FOR_MANY && sum->in_short_waits >= NEARLY_ALL * sum->seconds &&
			 sum->verdict.cause != MF_CAUSE_GIL;
	const char *awaited = objects.count ? objects.items[0].parts[0]->awaited : NULL;
	char *cause = sum->verdict.jvm ? alloc_copy(jvm_describe(sum->verdict.jvm, are_short)) :
					 cause_describe(sum->verdict.cause, awaited);
	fprintf(stream, "%s%s", are_short ? "many short " : "",
		are_short && sum->verdict.cause == MF_CAUSE_STOPPED ? "stops" : cause);
	if (named > 1)
		fprintf(stream, " and %zu more", named - 1);
	free(cause);
	list_free(&objects);
}

// A name like `run` says little without its library. Another language's names have their package or class.
static void print_callee(FILE *stream, const struct findings *findings, const struct part *part)
{
	const char *library = findings->origins.list.items[part->verdict.through->index].library;
	if (library && !part->verdict.through->language && part->verdict.doing == DOING_WAITS &&
	    !strstr(part->verdict.through->name, library))
		fprintf(stream, "%s's ", library);
	fputs(part->verdict.through->name, stream);
}

static void print_await(FILE *stream, const struct findings *findings, const struct part *part)
{
	const struct function *callee = part->verdict.through;
	if (callee && callee->flags & MF_FRAME_MARKER) {
		fputs(callee->name, stream);
		return;
	}
	fputs(callee ? "awaits " : "awaits a future or an event", stream);
	if (callee)
		print_callee(stream, findings, part);
}

static void print_activity(FILE *stream, const struct findings *findings, struct group activity)
{
	struct part sum = group_sum(activity);
	if (sum.is_task)
		print_await(stream, findings, &sum);
	else if (sum.verdict.doing == DOING_WAITS)
		print_cause(stream, activity, &sum);
	else if (sum.verdict.jvm)
		fputs(jvm_describe(sum.verdict.jvm, false), stream);
	else if (sum.verdict.doing == DOING_LIBRARY)
		fprintf(stream, "calls %s", sum.verdict.library);
	else
		fputs(sum.verdict.doing == DOING_COLLECTS ? "collects garbage" : "computes", stream);
}

static bool is_notable(struct group activity, struct group function)
{
	return activity.weight >=
	       (activity.parts[0]->verdict.cause == MF_CAUSE_SOCKET ? NOTABLE_WAIT : NOTABLE_ACTIVITY) *
		       function.weight;
}

// Without states, a stack in the interpreter or the C library may as well be waiting.
static void print_activities(FILE *stream, const struct findings *findings, struct group function)
{
	struct groups activities = group_split(function, order_by_activity, weigh_by_seconds);
	size_t notable = 0;
	EACH(activity, &activities)
		if (!notable || is_notable(*activity, function))
			activities.items[notable++] = *activity;
	activities.count = notable;
	bool may_wait = !findings->has_states && findings->mode != MF_MODE_CPU;
	double longest_wait = 0;
	EACH(activity, &activities) {
		struct part sum = group_sum(*activity);
		fputs(activity == activities.items ? "" : ", ", stream);
		if (may_wait && sum.verdict.doing == DOING_COMPUTES)
			fputs("computes or waits", stream);
		else
			print_activity(stream, findings, *activity);
		if (activities.count > 1)
			fprintf(stream, " (%.0f%%)", PERCENT * activity->weight / function.weight);
		if (sum.verdict.cause != MF_CAUSE_GIL && sum.in_short_waits < NEARLY_ALL * sum.seconds)
			longest_wait = fmax(longest_wait, sum.longest_wait);
	}
	if (longest_wait >= SHORT_WAIT_SECONDS) {
		fputs("; longest wait ", stream);
		text_put_and_free(stream, describe_length(longest_wait));
	}
	list_free(&activities);
}

static void print_place(FILE *stream, const char *before, const struct findings *findings, const struct frame *frame)
{
	char *location = origins_locate(&findings->origins, frame);
	fprintf(stream, *location ? "%s%s (%s)" : "%s%s", before, frame->function->name, location);
	free(location);
}

static void print_caller(FILE *stream, const struct findings *findings, struct group called)
{
	print_place(stream, "; from ", findings,
		    group_largest(called, order_by_callers_line, weigh_by_seconds).parts[0]->verdict.caller);
}

static double weigh_if_in_method(const struct part *part)
{
	return part->verdict.method ? part->seconds : 0;
}

// A whole application may run under one call into another language, so the callee alone says too little.
static void print_method(FILE *stream, const struct findings *findings, struct group function)
{
	struct group method = group_largest(function, order_by_method, weigh_if_in_method);
	if (!method.parts[0]->verdict.method || method.weight < NOTABLE_ACTIVITY * function.weight)
		return;
	fprintf(stream, "; %.0f%%", PERCENT * method.weight / function.weight);
	print_place(stream, " in ", findings,
		    group_largest(method, order_by_methods_line, weigh_by_seconds).parts[0]->verdict.method);
}

// A helper in a file of its own, such as one that makes all queries, says little without its caller.
static bool is_helper_of_one(struct group function, struct group callers)
{
	const struct function *caller = calling_function(callers.parts[0]);
	return caller && callers.weight >= MOST * function.weight && strcmp(caller->name, "<module>") != 0 &&
	       text_compare(caller->file, function.parts[0]->verdict.blamed->function->file) != 0;
}

static char *describe(const struct findings *findings, struct group function, bool names_caller)
{
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	struct group callee = group_largest(function, order_by_callee, weigh_by_seconds);
	const struct part *part = group_largest(callee, order_by_activity, weigh_by_seconds).parts[0];
	if (part->verdict.through && !part->is_task && callee.weight >= MOST * function.weight) {
		fputs("through ", stream);
		print_callee(stream, findings, part);
		fputs(": ", stream);
	}
	print_activities(stream, findings, function);
	print_method(stream, findings, function);
	if (part->is_task && findings_length(findings) > 0)
		fprintf(stream, "; %.1f on average", function.weight / findings_length(findings));
	struct group callers = group_largest(function, order_by_caller, weigh_by_seconds);
	if (names_caller || is_helper_of_one(function, callers))
		print_caller(stream, findings, callers);
	return draft_end(&draft);
}

struct ranking {
	const struct findings *findings;
	struct part whole;
	struct suspects suspects;
};

static void add_suspect(struct ranking *ranking, struct group function, bool names_caller)
{
	const struct frame *frame = group_largest(function, order_by_line, weigh_by_seconds).parts[0]->verdict.blamed;
	struct part sum = group_sum(function);
	const struct part *whole = &ranking->whole;
	struct suspect suspect = {
		.share = PERCENT * sum.seconds / whole->seconds,
		.sampled_share = whole->sampled > 0 ? PERCENT * sum.sampled / whole->sampled : 0,
		.function = profile_function_title(frame->function),
		.location = origins_locate(&ranking->findings->origins, frame),
		.activity = describe(ranking->findings, function, names_caller),
	};
	// What leads among the samples must not be buried under waits, unless there is hardly anything but waiting.
	suspect.prominence =
		fmax(suspect.share, suspect.sampled_share * fmin(whole->sampled / whole->seconds / MUCH_SAMPLED, 1));
	list_push(&ranking->suspects, suspect);
}

// A function that several callers keep busy may do something else for each, so each gets a row.
static void add_function(struct ranking *ranking, struct group function)
{
	struct groups callers = group_split(function, order_by_caller, weigh_by_seconds);
	if (callers.count < 2 || callers.items[1].weight < NOTABLE_CALLER * function.weight) {
		add_suspect(ranking, function, false);
		list_free(&callers);
		return;
	}
	struct group rest = { .parts = alloc_zeroed(function.count, sizeof(void *)) };
	EACH(called, &callers) {
		if (called->weight >= NOTABLE_CALLER * function.weight) {
			add_suspect(ranking, *called, called->parts[0]->verdict.caller);
			continue;
		}
		memcpy(rest.parts + rest.count, called->parts, called->count * sizeof(void *));
		rest.count += called->count;
		rest.weight += called->weight;
	}
	if (rest.count)
		add_suspect(ranking, rest, false);
	free(rest.parts);
	list_free(&callers);
}

static int compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left;
	const struct suspect *b = right;
	int order = COMPARE(b->prominence, a->prominence);
	order = order ? order : strcmp(a->function, b->function);
	order = order ? order : strcmp(a->location, b->location);
	return order ? order : strcmp(a->activity, b->activity);
}

static bool is_busy_thread(const struct part *part)
{
	return !part->is_task && !part->verdict.idleness && part->seconds > 0;
}

static bool is_busy_task(const struct part *part)
{
	return part->is_task && !part->verdict.idleness && part->seconds > 0;
}

static bool is_idle(const struct part *part)
{
	return part->verdict.idleness && part->seconds > 0;
}

struct suspects suspects_rank(const struct findings *findings, enum suspect_kind kind)
{
	struct group all = group_select(findings,
					kind == SUSPECT_THREADS ? is_busy_thread :
					kind == SUSPECT_TASKS	? is_busy_task :
								  is_idle,
					weigh_by_seconds);
	struct ranking ranking = { findings, .whole = group_sum(all) };
	ranking.suspects.is_of_tasks = kind == SUSPECT_TASKS;
	struct groups functions = group_split(all, order_by_function, weigh_by_seconds);
	EACH(function, &functions)
		add_function(&ranking, *function);
	list_sort(&ranking.suspects, compare_suspects);
	list_free(&functions);
	free(all.parts);
	return ranking.suspects;
}

bool suspects_have_two_shares(const struct suspects *suspects, const struct findings *findings)
{
	EACH(suspect, suspects)
		if (findings->has_survey && fabs(suspect->share - suspect->sampled_share) >= 1)
			return true;
	return false;
}

void suspects_free(struct suspects *suspects)
{
	EACH(suspect, suspects) {
		free(suspect->function);
		free(suspect->location);
		free(suspect->activity);
	}
	list_free(suspects);
}
