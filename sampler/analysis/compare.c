#include "analysis/compare.h"

#include "common/labels.h"
#include "profile/titles.h"

#include <math.h>
#include <search.h>
#include <string.h>

// A function's name, and the last part of its file's path.
struct namesake {
	const char *name, *file_name;
	const struct profile *first_profile;
	const char *first_path;
	bool is_ambiguous; // one profile has such functions in two files, as two apps' views.py:index
};

struct comparer {
	struct profile *compared;
	void *namesakes;
};

static int compare_namesakes(const void *left, const void *right)
{
	const struct namesake *a = left;
	const struct namesake *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->file_name, b->file_name);
}

static bool is_by_source(const struct function *function)
{
	return function->file && function_is_by_source(function);
}

static struct namesake *namesake_of(struct comparer *comparer, const struct function *function)
{
	struct namesake key = { function->name, .file_name = basename(function->file) };
	struct namesake **slot = ALLOC_RETRY(tsearch(&key, &comparer->namesakes, compare_namesakes));
	if (*slot == &key)
		*slot = alloc_clone(&key, sizeof key);
	return *slot;
}

static void note_namesakes(struct comparer *comparer, const struct profile *profile)
{
	EACH(function, &profile->frames.functions) {
		if (!is_by_source(*function))
			continue;
		struct namesake *namesake = namesake_of(comparer, *function);
		if (namesake->first_profile != profile) {
			namesake->first_profile = profile;
			namesake->first_path = (*function)->file;
		}
		namesake->is_ambiguous |= strcmp(namesake->first_path, (*function)->file) != 0;
	}
}

// The file's name, after its directory's if that is needed to tell it from a namesake.
static const char *stable_path(struct comparer *comparer, const struct function *function)
{
	const char *name = basename(function->file);
	if (name == function->file || !namesake_of(comparer, function)->is_ambiguous)
		return name;
	const char *slash = memrchr(function->file, '/', (size_t)(name - 1 - function->file));
	return slash ? slash + 1 : function->file;
}

// What both profiles' functions are known by, and the frame that stands for the first such function.
struct match {
	const char *name, *path;
	const struct frame *frame;
};

static int compare_matches(const void *left, const void *right)
{
	const struct match *a = left;
	const struct match *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->path, b->path);
}

// A native function is known by its name alone, since a folded file has no modules, and a library's name has a version.
static const struct frame *matching_frame(struct comparer *comparer, void **matches, const struct frame *frame)
{
	const struct function *function = frame->function;
	struct match key = { function->name, .path = is_by_source(function) ? stable_path(comparer, function) : "" };
	struct match **slot = ALLOC_RETRY(tsearch(&key, matches, compare_matches));
	if (*slot == &key) {
		key.frame = frames_add_like(&comparer->compared->frames, frame);
		*slot = alloc_clone(&key, sizeof key);
	}
	return (*slot)->frame;
}

struct verdict compare_verdict(const struct profile_stack *stack, const struct origins *origins)
{
	struct judged_stack judged = judged_stack_of(stack->frames, stack->depth, origins, &stack->state);
	return verdict_of(&judged);
}

enum compared_kind compare_kind(const struct profile_stack *stack, bool is_surveyed)
{
	return is_surveyed ? COMPARED_WAITS : stack->state.traits & TRAIT_TASK ? COMPARED_TASKS : COMPARED_THREADS;
}

// Adds one of the two profiles.
struct side_adder {
	struct profile *compared;
	bool is_base;
	const struct frame **frames; // the compared profile's, by the index of the side's
	struct origins origins;
	struct measures busy[COMPARED_KINDS];
};

// What only one side can tell would set aside only that side's idle stacks.
static void add_stack(struct side_adder *adder, const struct profile_stack *stack, bool is_surveyed)
{
	struct profile_stack copy = { 0, stack->depth, alloc_zeroed(stack->depth, sizeof(void *)),
				      .measures = stack->measures };
	for (size_t depth = 0; depth < stack->depth; depth++)
		copy.frames[depth] = adder->frames[stack->frames[depth]->index];
	if (adder->compared->has_states)
		copy.state = stack->state;
	if (adder->is_base)
		copy.measures = (struct measures){ .base_count = stack->measures.count };
	if (!compare_verdict(&copy, &adder->origins).idleness)
		measures_add(&adder->busy[compare_kind(&copy, is_surveyed)], &stack->measures);
	if (is_surveyed)
		profile_add_surveyed(adder->compared, &copy);
	else
		profile_add_stack(adder->compared, &copy);
	free(copy.frames);
}

static struct side add_side(struct comparer *comparer, void **matches, const struct profile *profile, bool is_base)
{
	struct side_adder adder = { comparer->compared, is_base,
				    .frames = alloc_zeroed(profile->frames.all.count, sizeof(void *)) };
	EACH(frame, &profile->frames.all)
		adder.frames[(*frame)->index] = matching_frame(comparer, matches, *frame);
	origins_update(&adder.origins, &adder.compared->frames);
	EACH(stack, &profile->stacks)
		add_stack(&adder, stack, false);
	EACH(stack, &profile->survey)
		if (adder.compared->has_causes && stack->state.traits & TRAIT_WAITING)
			add_stack(&adder, stack, true);
	origins_free(&adder.origins);
	free(adder.frames);
	struct side side = { 0 };
	for (size_t kind = 0; kind < COMPARED_KINDS; kind++) {
		const struct measures *busy = &adder.busy[kind];
		side.busy[kind] = busy->count;
		side.samples_in_look[kind] = busy->looks ? fmax((double)busy->count / (double)busy->looks, 1) : 1;
	}
	return side;
}

static void choose_unit(struct comparison *comparison, const struct profile *base, const struct profile *now)
{
	double base_seconds = profile_counted_seconds(base);
	double now_seconds = profile_counted_seconds(now);
	if (!(base_seconds > 0 && now_seconds > 0)) {
		comparison->unit = UNIT_SHARE;
		comparison->base.worth = base->split.samples ? 1 / (double)base->split.samples : 0;
		comparison->now.worth = now->split.samples ? 1 / (double)now->split.samples : 0;
		return;
	}
	bool are_whole_runs = base->is_whole_run && now->is_whole_run;
	comparison->unit = are_whole_runs ? UNIT_SECONDS : UNIT_LOAD;
	comparison->base.worth = profile_sample_seconds(base) / (are_whole_runs ? 1 : base_seconds);
	comparison->now.worth = profile_sample_seconds(now) / (are_whole_runs ? 1 : now_seconds);
}

static void add_warnings(struct profile *compared, const struct profile *base, const struct profile *now)
{
	if (base->rate > 0 && now->rate > 0 && base->mode != now->mode)
		list_push(
			&compared->warnings,
			alloc_format(
				"the base was recorded in mode %s and this profile in mode %s, so they count different things",
				label_mode(base->mode), label_mode(now->mode)));
	EACH(warning, &base->warnings)
		list_push(&compared->warnings, alloc_format("in the base, %s", *warning));
}

struct profile *profile_compare(const struct profile *base, const struct profile *now)
{
	struct profile *compared = profile_create_like(now, 0);
	compared->has_states &= base->has_states;
	compared->has_causes &= base->has_causes && (base->mode == MF_MODE_WALL) == (now->mode == MF_MODE_WALL);
	EACH(process, &now->processes)
		profile_add_process(compared, process);
	profile_add_thread(compared, 0, 0, NULL);
	struct comparer comparer = { .compared = compared };
	note_namesakes(&comparer, now);
	note_namesakes(&comparer, base);
	struct comparison *comparison = compared->comparison = alloc_zeroed(1, sizeof *comparison);
	void *matches = NULL;
	comparison->now = add_side(&comparer, &matches, now, false);
	comparison->base = add_side(&comparer, &matches, base, true);
	tdestroy(matches, free);
	tdestroy(comparer.namesakes, free);
	choose_unit(comparison, base, now);
	comparison->base_title = profile_title(base);
	comparison->base_origin = profile_origin(base);
	comparison->base_summary = profile_summary(base);
	add_warnings(compared, base, now);
	profile_finish(compared);
	return compared;
}

// A count of independent looks has that count as its variance.
static double variance(const struct side *side, enum compared_kind kind, uint64_t count)
{
	double in_look = side->samples_in_look[kind];
	return fmax((double)count, in_look) * in_look * side->worth * side->worth;
}

bool compare_is_significant(const struct comparison *comparison, enum compared_kind kind, uint64_t base_count,
			    uint64_t count)
{
	const struct side *base = &comparison->base;
	const struct side *now = &comparison->now;
	double before = (double)base_count * base->worth;
	double after = (double)count * now->worth;
	double change = fabs(after - before);
	double whole = fmax((double)base->busy[kind] * base->worth, (double)now->busy[kind] * now->worth);
	return change > COMPARE_MIN_DEVIATIONS * sqrt(variance(base, kind, base_count) + variance(now, kind, count)) &&
	       change >= COMPARE_MIN_SHARE_OF_WHOLE * whole &&
	       change >= COMPARE_MIN_SHARE_OF_PART * fmax(before, after);
}
