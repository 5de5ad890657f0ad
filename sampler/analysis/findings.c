#include "analysis/findings.h"

#include "common/text.h"
#include "profile/titles.h"

#include <math.h>
#include <search.h>
#include <string.h>

// A wait that was seen for this share of the recording probably outlasted it.
#define NEARLY_ALL 0.9
#define USERS_LIBRARY "your code"

// Of one process in mode cpu, in ticks.
struct readiness {
	double ready, on_cpu;
};

// Adds one profile.
struct adder {
	struct findings *findings;
	const struct profile *profile;
	double sample_seconds;
	// By the profile's indices.
	const struct frame **frames;
	struct process_load **processes;
	struct readiness *readiness;
	LIST(const struct frame *) path;
};

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left;
	const struct part *b = right;
#define KEYS_OF(part) \
	{ \
		(uintptr_t)(part)->verdict.blamed, (uintptr_t)(part)->verdict.caller, \
			(uintptr_t)(part)->verdict.through, (part)->verdict.doing, (part)->verdict.idleness, \
			(part)->verdict.is_users, (part)->verdict.is_in_callback, (part)->is_task, \
			(part)->verdict.cause, (uintptr_t)(part)->verdict.method, (part)->verdict.jvm \
	}
	const uintptr_t first[] = KEYS_OF(a);
	const uintptr_t second[] = KEYS_OF(b);
	int order = memcmp(first, second, sizeof first);
	order = order ? order : text_compare(a->verdict.library, b->verdict.library);
	return order ? order : text_compare(a->awaited, b->awaited);
}

static struct part *part_for(struct findings *findings, const struct part *key)
{
	struct part **slot = ALLOC_RETRY(tsearch(key, &findings->part_tree, compare_parts));
	if (*slot == key) {
		*slot = alloc_clone(key, sizeof *key);
		(*slot)->awaited = alloc_copy(key->awaited);
		list_push(&findings->parts, *slot);
	}
	return *slot;
}

static int compare_processes(const void *left, const void *right)
{
	const struct process_info *a = &((const struct process_load *)left)->info;
	const struct process_info *b = &((const struct process_load *)right)->info;
	int order = a->pid != b->pid ? COMPARE(a->pid, b->pid) : text_compare(a->host, b->host);
	return order || a->pid ? order : text_compare(a->command, b->command);
}

static struct process_load *load_for(struct findings *findings, const struct process_info *info)
{
	struct process_load key = { .info = *info };
	struct process_load **slot = ALLOC_RETRY(tsearch(&key, &findings->process_tree, compare_processes));
	if (*slot == &key) {
		*slot = alloc_zeroed(1, sizeof key);
		list_push(&findings->processes, *slot);
	}
	process_info_free(&(*slot)->info);
	(*slot)->info = process_info_copy(info);
	return *slot;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct named_time *)a)->name, ((const struct named_time *)b)->name);
}

static struct named_time *time_for(struct named_times *times, const char *name)
{
	struct named_time key = { .name = (char *)name };
	struct named_time **slot = ALLOC_RETRY(tsearch(&key, &times->tree, compare_names));
	if (*slot == &key) {
		*slot = alloc_zeroed(1, sizeof key);
		(*slot)->name = alloc_copy(name);
		list_push(&times->list, *slot);
	}
	return *slot;
}

// Time in the interpreter and in the C library is its caller's.
static void count_libraries(struct findings *findings, const struct judged_stack *stack, double seconds)
{
	const char *previous = NULL;
	for (size_t depth = stack->depth; depth-- > 0;) {
		const char *name =
			owner_at(stack, depth) == OWNER_USER ? USERS_LIBRARY : origin_at(stack, depth)->library;
		if (!name || (previous && strcmp(name, previous) == 0))
			continue;
		struct named_time *library = time_for(&findings->libraries, name);
		library->own += previous ? 0 : seconds;
		library->total += library->counted_for == findings->stacks_added ? 0 : seconds;
		library->counted_for = findings->stacks_added;
		previous = name;
	}
}

// A native method has a file and no line too. Only what it calls tells it apart, perhaps in another stack.
static void count_lineless(struct findings *findings, const struct judged_stack *stack, double seconds)
{
	size_t end = stack->depth;
	while (end && !is_other_language_at(stack, end - 1))
		end--;
	const struct frame *frame = end ? stack->frames[end - 1] : NULL;
	if (!frame || frame->line || !frame->function->file)
		return;
	if (end < stack->depth && jvm_is_body_of_native_method(stack->frames[end]->function))
		time_for(&findings->native_methods, frame->function->name);
	else if (end == stack->depth && stack->state->code == CATEGORY_LANGUAGE &&
		 !(stack->state->traits & TRAIT_WAITING))
		time_for(&findings->lineless_methods, frame->function->name)->own += seconds;
}

bool findings_is_native_method(const struct findings *findings, const char *name)
{
	return tfind(&(struct named_time){ .name = (char *)name }, &findings->native_methods.tree, compare_names);
}

static void add_to_part(struct part *part, const struct measures *measures, double sample_seconds)
{
	part->seconds += (double)measures->count * sample_seconds;
	part->in_short_waits += (double)measures->in_short_waits * sample_seconds;
	part->in_long_turns += (double)measures->in_long_turns * sample_seconds;
	part->looks += measures->looks;
	part->longest_wait = fmax(part->longest_wait, measures->longest_wait);
	part->longest_turn = fmax(part->longest_turn, measures->longest_turn);
	part->longest_collection = fmax(part->longest_collection, measures->longest_collection);
}

// The time that one process has spent waiting at one line.
struct stay {
	const struct process_load *process;
	const struct frame *frame;
	double seconds;
};

static int compare_stays(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct stay, seconds));
}

// The live view adds a profile in parts, so the sum has to outlast this part.
static double add_to_stay(struct findings *findings, struct stay more)
{
	struct stay **slot = ALLOC_RETRY(tsearch(&more, &findings->stay_tree, compare_stays));
	if (*slot == &more)
		*slot = alloc_clone(&more, sizeof more);
	else
		(*slot)->seconds += more.seconds;
	return (*slot)->seconds;
}

static struct process_load *load_of(const struct adder *adder, const struct profile_stack *stack)
{
	return adder->processes[adder->profile->threads.items[stack->thread].process];
}

static struct judged_stack prepare(struct adder *adder, const struct profile_stack *stack)
{
	struct findings *findings = adder->findings;
	adder->path.count = 0;
	for (size_t depth = 0; depth < stack->depth; depth++)
		list_push(&adder->path, adder->frames[stack->frames[depth]->index]);
	struct judged_stack judged =
		judged_stack_of(adder->path.items, adder->path.count, &findings->origins, &stack->state);
	struct stay stay = { load_of(adder, stack), .seconds = (double)stack->measures.count * adder->sample_seconds };
	for (size_t depth = 0; depth < judged.depth; depth++)
		stay.frame = owner_at(&judged, depth) == OWNER_USER || owner_at(&judged, depth) == OWNER_FOREIGN ?
				     judged.frames[depth] :
				     stay.frame;
	double nearly_all = stay.process->watched > 0 ? NEARLY_ALL * stay.process->watched : INFINITY;
	judged.longest_wait = stack->measures.longest_wait;
	judged.never_wakes = judged.longest_wait >= nearly_all;
	judged.is_always_there = stack->state.traits & TRAIT_WAITING && add_to_stay(findings, stay) >= nearly_all;
	judged.sees_children = findings->processes.count > 1;
	return judged;
}

// Only a survey knows of threads that queue for a CPU, and only samples of mode gil count its holder exactly.
static void add_to_load(struct adder *adder, const struct profile_stack *stack, enum idleness idleness,
			bool is_surveyed)
{
	const struct profile *profile = adder->profile;
	struct process_load *load = load_of(adder, stack);
	double seconds = (double)stack->measures.count * adder->sample_seconds;
	if (stack->state.traits & TRAIT_TASK) {
		*(idleness ? &load->idle_tasks : &load->busy_tasks) += seconds;
		return;
	}
	bool is_census = is_surveyed == adder->findings->has_survey;
	if (is_census) {
		*(idleness ? &load->idle[idleness] : &load->busy) += seconds;
		load->waiting_for_gil += stack->state.cause == MF_CAUSE_GIL ? seconds : 0;
	}
	if (stack->state.traits & TRAIT_HOLDS_GIL && (profile->mode == MF_MODE_GIL ? !is_surveyed : is_census))
		load->holding_gil += seconds;
}

// What a survey has in common with the samples is taken from the samples.
static bool is_among_samples(const struct profile *profile, const struct profile_stack *surveyed)
{
	return !(surveyed->state.traits & TRAIT_WAITING) ||
	       (profile->mode == MF_MODE_GIL && surveyed->state.traits & TRAIT_HOLDS_GIL);
}

static struct readiness *readiness_of(const struct adder *adder, const struct profile_stack *stack)
{
	return &adder->readiness[adder->profile->threads.items[stack->thread].process];
}

static void measure_readiness(struct adder *adder)
{
	struct findings *findings = adder->findings;
	EACH(stack, &adder->profile->stacks) {
		readiness_of(adder, stack)->on_cpu += (double)stack->measures.count;
		findings->on_cpu += (double)stack->measures.count * adder->sample_seconds;
	}
	EACH(stack, &adder->profile->survey) {
		if (stack->state.traits & TRAIT_WAITING || stack->state.cause == MF_CAUSE_GIL)
			continue;
		readiness_of(adder, stack)->ready += (double)stack->measures.count;
		findings->ready += (double)stack->measures.count * adder->sample_seconds;
		findings->looks_at_ready += stack->measures.looks;
	}
}

// On a crowded machine a second on a CPU takes several, and would otherwise look small beside a second of waiting.
static double stretch_of(const struct adder *adder, const struct profile_stack *stack)
{
	const struct readiness *readiness = readiness_of(adder, stack);
	return readiness->on_cpu > 0 ? fmax(readiness->ready / readiness->on_cpu, 1) : 1;
}

static enum idleness add_stack(struct adder *adder, const struct profile_stack *stack, bool is_surveyed)
{
	struct findings *findings = adder->findings;
	struct judged_stack judged = prepare(adder, stack);
	struct part key = { verdict_of(&judged), stack->state.traits & TRAIT_TASK, .awaited = stack->state.awaited };
	add_to_load(adder, stack, key.verdict.idleness, is_surveyed);
	if (is_surveyed && is_among_samples(adder->profile, stack))
		return key.verdict.idleness;
	double sample_seconds = adder->sample_seconds * (is_surveyed ? 1 : stretch_of(adder, stack));
	double seconds = (double)stack->measures.count * sample_seconds;
	struct part *part = part_for(findings, &key);
	struct measures measures = stack->measures;
	if (key.verdict.cause != stack->state.cause) { // the lengths are of something else
		measures.in_short_waits = 0;
		measures.longest_wait = 0;
	}
	add_to_part(part, &measures, sample_seconds);
	part->in_endless_waits += judged.never_wakes ? seconds : 0;
	part->sampled += is_surveyed ? 0 : (double)stack->measures.count * adder->sample_seconds;
	findings->stacks_added++;
	if (!key.is_task && !key.verdict.idleness)
		count_libraries(findings, &judged, seconds);
	count_lineless(findings, &judged, seconds);
	if (stack->state.traits & TRAIT_HOLDS_GIL) {
		const struct profile_thread *thread = &adder->profile->threads.items[stack->thread];
		char *name = thread->tid ? profile_thread_name(thread) : alloc_copy("");
		part->holding_gil += seconds;
		time_for(&findings->gil_holders, name)->own += seconds;
		free(name);
	}
	return key.verdict.idleness;
}

void findings_add(struct findings *findings, const struct profile *profile, bool *is_idle)
{
	findings->mode = profile->rate > 0 ? profile->mode : MF_MODE_WALL; // what is not known may hold waits
	findings->has_states = profile->has_states;
	findings->has_survey = profile->has_causes && profile->mode != MF_MODE_WALL;
	findings->lacks_some_threads = profile->lacks_some_threads;
	findings->sees_waits = profile->has_causes;
	findings->frames.detail = DETAIL_PYTHON_LINES;
	struct adder adder = {
		findings,
		profile,
		profile->rate > 0 ? profile_sample_seconds(profile) : 1,
		.frames = alloc_zeroed(profile->frames.all.count, sizeof(void *)),
		.processes = alloc_zeroed(profile->processes.count, sizeof(void *)),
		.readiness = alloc_zeroed(profile->processes.count, sizeof(struct readiness)),
	};
	if (findings->has_survey && profile->mode == MF_MODE_CPU)
		measure_readiness(&adder);
	EACH(frame, &profile->frames.all)
		adder.frames[(*frame)->index] = frames_add_like(&findings->frames, *frame);
	origins_update(&findings->origins, &findings->frames);
	for (size_t i = 0; i < profile->processes.count; i++) {
		adder.processes[i] = load_for(findings, &profile->processes.items[i]);
		adder.processes[i]->watched += (double)profile->processes.items[i].ticks * adder.sample_seconds;
	}
	for (size_t i = 0; i < profile->stacks.count; i++) {
		enum idleness idleness = add_stack(&adder, &profile->stacks.items[i], false);
		if (is_idle)
			is_idle[i] = idleness;
	}
	EACH(stack, &profile->survey)
		add_stack(&adder, stack, true);
	free(adder.frames);
	free(adder.processes);
	free(adder.readiness);
	list_free(&adder.path);
}

double findings_length(const struct findings *findings)
{
	double length = findings->length;
	EACH(process, &findings->processes)
		length = fmax(length, (*process)->watched);
	return length;
}

static void free_times(struct named_times *times)
{
	EACH(time, &times->list)
		free((*time)->name);
	tdestroy(times->tree, free);
	list_free(&times->list);
}

void findings_clear(struct findings *findings)
{
	EACH(part, &findings->parts)
		free((void *)(*part)->awaited);
	EACH(process, &findings->processes)
		process_info_free(&(*process)->info);
	tdestroy(findings->part_tree, free);
	tdestroy(findings->stay_tree, free);
	tdestroy(findings->process_tree, free);
	list_free(&findings->parts);
	list_free(&findings->processes);
	free_times(&findings->libraries);
	free_times(&findings->gil_holders);
	free_times(&findings->lineless_methods);
	free_times(&findings->native_methods);
	origins_free(&findings->origins);
	frames_clear(&findings->frames);
	*findings = (struct findings){ 0 };
}
