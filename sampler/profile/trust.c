#include "profile/trust.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A cluster is a part of the recording (some time, or the samples under a function) whose troubles reach four minimums:
// their count, their share of the whole, their share of the part, and their frequency relative to the rest.
#define MIN_CLUSTER_COUNT 10
#define MIN_SHARE_OF_WHOLE 0.02
#define MIN_SHARE_OF_PART 0.25
#define MIN_CONTRAST 3
// Spread evenly, troubles bias nothing, and get a warning only above the following share.
#define NOTABLE_SHARE 0.05
#define MOSTLY 0.5
#define ADVICE_ON_WAITS "--mode wall shows where it waits"
// Of the running threads' samples. One worker beside its caller has half.
#define MUCH_WITHOUT_PYTHON 0.25
#define WEIGHT_OF_NATIVE_SUSPECTS 0.5 // the user knows the Python functions best

static const struct {
	const char *subject, *predicate;
} wordings[TROUBLES] = {
	[TROUBLE_MISSED] = { "ticks", "were missed" },
	[TROUBLE_DROPPED] = { "samples", "were dropped" },
	[TROUBLE_GAP] = { "samples", "have a gap" },
};

struct part {
	double troubles, chances;
};

static bool has_python(const struct profile *profile)
{
	EACH(process, &profile->processes)
		if (process_info_runs_python(process))
			return true;
	return false;
}

// The end of a warning: advice that fits the trouble's main reason, or nothing.
static const char *remedy_for(const struct profile *profile, enum trouble trouble)
{
	const char *reason = stats_main_reason(&profile->stats, trouble);
	bool python_only_would_help = !profile->python_only && has_python(profile);
	if (trouble == TROUBLE_MISSED)
		return strcmp(reason, STATS_SUSPENDED) == 0 ? "" : "; try a lower --rate";
	if (trouble == TROUBLE_GAP)
		return python_only_would_help ?
			       "; their Python frames are still right, and --python-only shows those alone" :
			       "";
	if (strcmp(reason, MF_REASON_BUFFER_FULL) == 0 || strcmp(reason, MF_REASON_TOO_COSTLY) == 0)
		return python_only_would_help ? "; try a lower --rate, or --python-only" : "; try a lower --rate";
	if (strcmp(reason, MF_REASON_NEEDS_UNWINDING) == 0 && profile->python_only)
		return mf_why_no_native_frames() ? "; try a build with libunwind" : "; leave out --python-only";
	return "";
}

// How many more troubles the part has than the rest of the recording predicts; 0 if the part is no cluster.
static double excess(struct part part, struct part whole)
{
	if (part.troubles < fmax(MIN_CLUSTER_COUNT, MIN_SHARE_OF_WHOLE * whole.chances) ||
	    part.troubles < MIN_SHARE_OF_PART * part.chances || whole.chances - part.chances < MIN_CLUSTER_COUNT)
		return 0;
	double expected = part.chances * (whole.troubles - part.troubles) / (whole.chances - part.chances);
	return part.troubles >= MIN_CONTRAST * expected ? (part.troubles - expected) * part.troubles / part.chances : 0;
}

static void add(struct part *part, struct part more)
{
	part->troubles += more.troubles;
	part->chances += more.chances;
}

static struct part part_of(const struct counts *counts, enum trouble trouble)
{
	uint64_t troubles = counts->troubles[trouble];
	uint64_t chances = trouble == TROUBLE_MISSED ? counts->ticks :
						       counts->samples + (trouble == TROUBLE_DROPPED ? troubles : 0);
	return (struct part){ (double)troubles, (double)chances };
}

static void warn_of_cluster(struct profile *profile, enum trouble trouble, struct part part, char *where)
{
	list_push(&profile->warnings,
		  alloc_format("%.0f%% of the %s %s %s (%s), which biases the picture%s",
			       PERCENT * part.troubles / part.chances, wordings[trouble].subject, where,
			       wordings[trouble].predicate, stats_main_reason(&profile->stats, trouble),
			       remedy_for(profile, trouble)));
	free(where);
}

static bool find_cluster_in_time(struct profile *profile, enum trouble trouble)
{
	const struct stats *stats = &profile->stats;
	struct part whole = part_of(&stats->total, trouble);
	struct part worst = { 0 };
	size_t worst_first = 0;
	size_t worst_end = 0;
	for (size_t first = 0; first < STATS_PERIODS; first++) {
		struct part part = { 0 };
		for (size_t last = first; last < STATS_PERIODS && stats->periods[first].troubles[trouble]; last++) {
			add(&part, part_of(&stats->periods[last], trouble));
			if (excess(part, whole) > excess(worst, whole)) {
				worst = part;
				worst_first = first;
				worst_end = last + 1;
			}
		}
	}
	double length = stats_period_seconds(stats);
	if (worst_end)
		warn_of_cluster(profile, trouble, worst,
				alloc_format("from %.1f s to %.1f s", (double)worst_first * length,
					     fmin((double)worst_end * length, stats->seconds)));
	return worst_end;
}

struct suspect {
	struct part part;
	size_t depth;
	const struct profile_stack *counted_for; // the last stack added, so that recursion counts once
};

static struct part count_suspects(const struct profile *profile, enum trouble trouble, struct suspect *suspects)
{
	struct part whole = { 0 };
	EACH(stack, &profile->stacks) {
		if (stack->state.traits & TRAIT_TASK) // their number would drown the threads' troubles
			continue;
		double troubles = (double)stack->measures.troubles[trouble];
		struct part part = { troubles,
				     (double)stack->measures.count + (trouble == TROUBLE_GAP ? 0 : troubles) };
		add(&whole, part);
		for (size_t depth = 0; depth < stack->depth; depth++) {
			struct suspect *suspect = &suspects[stack->frames[depth]->function->index];
			if (suspect->counted_for != stack) {
				add(&suspect->part, part);
				suspect->depth = depth;
				suspect->counted_for = stack;
			}
		}
	}
	return whole;
}

// Of functions that explain equally many troubles, the innermost function is named, as the most specific.
static bool find_cluster_under_function(struct profile *profile, enum trouble trouble)
{
	struct suspect *suspects = alloc_zeroed(profile->frames.functions.count, sizeof *suspects);
	struct part whole = count_suspects(profile, trouble, suspects);
	const struct function *worst = NULL;
	double worst_excess = 0;
	EACH(entry, &profile->frames.functions) {
		const struct function *function = *entry;
		const struct suspect *suspect = &suspects[function->index];
		double found = excess(suspect->part, whole) *
			       (function->category == CATEGORY_PYTHON || function->category == CATEGORY_LANGUAGE ?
					1 :
					WEIGHT_OF_NATIVE_SUSPECTS);
		if (function->category != CATEGORY_GAP && found > 0 &&
		    (!worst || found > worst_excess ||
		     (found >= worst_excess && suspect->depth > suspects[worst->index].depth))) {
			worst = function;
			worst_excess = found;
		}
	}
	if (worst)
		warn_of_cluster(profile, trouble, suspects[worst->index].part, alloc_format("under %s", worst->name));
	free(suspects);
	return worst;
}

static void review_trouble(struct profile *profile, enum trouble trouble)
{
	const struct stats *stats = &profile->stats;
	struct part whole = part_of(&stats->total, trouble);
	if (!stats->total.troubles[trouble])
		return;
	bool is_cluster = find_cluster_under_function(profile, trouble);
	is_cluster |= find_cluster_in_time(profile, trouble);
	if (whole.troubles <= NOTABLE_SHARE * whole.chances)
		return;
	const char *reason = stats_main_reason(stats, trouble);
	if (trouble == TROUBLE_MISSED)
		list_push(&profile->warnings,
			  alloc_format("the rate of %g Hz was not held: %.0f Hz on average, as %s%s", profile->rate,
				       profile->rate * (1 - whole.troubles / whole.chances), reason,
				       is_cluster ? "" : remedy_for(profile, trouble)));
	else if (!is_cluster)
		list_push(&profile->warnings,
			  alloc_format("%.0f%% of the samples %s (%s)%s", PERCENT * whole.troubles / whole.chances,
				       wordings[trouble].predicate, reason, remedy_for(profile, trouble)));
}

// For when no other warning has said why.
static void explain_lack_of_samples(struct profile *profile)
{
	const struct stats *stats = &profile->stats;
	if (stats->total.samples || profile->warnings.count)
		return;
	if (!stats->total.ticks)
		list_push(&profile->warnings,
			  alloc_format("no samples: the recording ended after %.3f s, before its first tick at %g Hz",
				       stats->seconds, profile->rate));
	else
		list_push(&profile->warnings,
			  alloc_format("no samples: no tick met a thread %s",
				       profile->mode == MF_MODE_CPU ? "on a CPU; try a higher --rate, or --mode wall" :
								      "that has a stack"));
}

static void review_activity(struct profile *profile)
{
	const struct stats *stats = &profile->stats;
	double sampled = (double)(stats->total.ticks - stats->total.troubles[TROUBLE_MISSED]);
	if (!has_python(profile) && sampled > 0 && (profile->python_only || profile->mode == MF_MODE_GIL))
		list_push(&profile->warnings, alloc_format("found no Python that we can read in process %d",
							   profile->processes.items[0].pid));
	else if (profile->mode != MF_MODE_WALL && (double)stats->ticks_active < MOSTLY * sampled &&
		 (double)stats->total.samples < MOSTLY * sampled)
		list_push(&profile->warnings,
			  alloc_format("%s at %.0f%% of the ticks; " ADVICE_ON_WAITS "%s",
				       profile->mode == MF_MODE_CPU ?
					       "the process was mostly blocked: no thread ran" :
					       "the process ran little Python: no thread held the GIL",
				       PERCENT * (1 - (double)stats->ticks_active / sampled),
				       profile->has_process_roots ? "" : ", and --subprocesses what its children do"));
}

static void review_workers(struct profile *profile)
{
	const struct split *split = &profile->split;
	double apart = (double)split->running_apart;
	double running = (double)(split->samples - split->waiting - split->of_tasks);
	if (profile->infers_workers || mf_why_no_native_frames() ||
	    apart < fmax(MIN_CLUSTER_COUNT, MUCH_WITHOUT_PYTHON * running))
		return;
	list_push(&profile->warnings,
		  alloc_format(
			  "%.0f%% of the running threads' samples have no Python frame; if they are a native pool's, "
			  "--workers%s puts them under the Python line that it works for",
			  PERCENT * apart / running, profile->python_only ? " without --python-only" : ""));
}

static void review_tasks(struct profile *profile)
{
	const struct stats *stats = &profile->stats;
	if (stats->task_looks && stats->total.samples && !stats->task_samples)
		list_push(&profile->warnings,
			  alloc_copy("found no suspended asyncio task or greenlet, so the profile has only threads"));
	else if (stats->task_looks &&
		 (double)stats->task_looks < fmin(stats->seconds, MOSTLY * (double)stats->total.ticks))
		list_push(&profile->warnings,
			  alloc_format(
				  "to keep the cost down, the tasks were seen only every %.1f s; record for longer to "
				  "meet brief awaits",
				  stats->seconds / (double)stats->task_looks));
}

bool trust_misses_only_waits(const char *warning)
{
	return strstr(warning, ADVICE_ON_WAITS);
}

void trust_review(struct profile *profile)
{
	if (profile->ran_out_of_memory)
		list_push(&profile->warnings,
			  alloc_format("memory ran out after %.1f s, so the profile covers only the time until then",
				       profile->stats.seconds));
	review_activity(profile);
	review_workers(profile);
	review_tasks(profile);
	for (enum trouble trouble = 0; trouble < TROUBLES; trouble++)
		review_trouble(profile, trouble);
	explain_lack_of_samples(profile);
}
