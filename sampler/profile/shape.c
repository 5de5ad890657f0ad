#include "profile/shape.h"

#include "common/draft.h"
#include "profile/titles.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define MAX_COMMAND_IN_ROOT 200
#define LEFT_OUT SIZE_MAX

struct shaper {
	const struct profile *whole;
	const struct shape *shape;
	struct profile *shaped;
	// By the indices of `whole`.
	size_t *threads, *stacks, *survey;
	const struct frame **frames; // NULL until a frame is needed
	bool *is_hidden;
	LIST(const struct frame *) path;
};

// "Thread-1" is in "Thread-1 (serve)", but not in "Thread-10 (serve)".
static bool has_words(const char *name, const char *words)
{
	for (const char *found = name; *words && (found = strstr(found, words)); found++)
		if ((found == name || !isalnum((unsigned char)found[-1])) &&
		    !isalnum((unsigned char)found[strlen(words)]))
			return true;
	return false;
}

static bool matches(const char *choice, const struct profile_thread *thread)
{
	if (choice[strspn(choice, "0123456789")] == '\0')
		return thread->tid && strtoll(choice, NULL, 10) == thread->tid;
	return thread->name && (fnmatch(choice, thread->name, 0) == 0 || has_words(thread->name, choice));
}

bool shape_keeps_thread(const struct shape *shape, const struct profile_thread *thread)
{
	for (size_t i = 0; i < shape->thread_choice_count; i++)
		if (matches(shape->thread_choices[i], thread))
			return true;
	return !shape->thread_choice_count;
}

static bool hides(const struct shape *shape, const struct frame *frame)
{
	const struct function *function = frame->function;
	if (shape->python_only && function->category != CATEGORY_PYTHON && !(function->flags & MF_FRAME_MARKER))
		return true;
	if (!shape->view || function->category == CATEGORY_ROOT)
		return false;
	struct mf_frame labelled = frame_for_labels(frame);
	labelled.module = function->module;
	enum mf_showing showing;
	mf_view_apply(shape->view, &(const struct mf_frame *){ &labelled }, 1, &showing);
	return showing == MF_HIDDEN;
}

// Frees the label.
static void add_root(struct shaper *shaper, char *label)
{
	list_push(&shaper->path, frames_add_root(&shaper->shaped->frames, label));
	free(label);
}

static void add_roots(struct shaper *shaper, const struct profile_thread *thread)
{
	const struct profile *whole = shaper->whole;
	const struct process_info *process = &whole->processes.items[thread->process];
	if (shaper->shape->has_process_roots) {
		char *name = profile_process_name(whole, process);
		add_root(shaper, process->pid ? alloc_format("%s (%.*s)", name, MAX_COMMAND_IN_ROOT,
							     process_info_short_command(process)) :
						alloc_copy(name));
		free(name);
	}
	if (shaper->shape->has_thread_roots)
		add_root(shaper, profile_thread_name(thread));
}

// The result borrows `path`.
static struct profile_stack reshape_stack(struct shaper *shaper, const struct profile_stack *stack)
{
	shaper->path.count = 0;
	if (!shaper->shape->omits_root_frames)
		add_roots(shaper, &shaper->whole->threads.items[stack->thread]);
	size_t roots = shaper->path.count;
	for (size_t depth = 0; depth < stack->depth; depth++) {
		size_t index = stack->frames[depth]->index;
		if (shaper->is_hidden[index])
			continue;
		if (!shaper->frames[index])
			shaper->frames[index] = frames_add_like(&shaper->shaped->frames, stack->frames[depth]);
		list_push(&shaper->path, shaper->frames[index]);
	}
	if (shaper->path.count == roots)
		add_root(shaper, alloc_copy(shaper->shape->python_only ? EMPTY_STACK_LABEL : HIDDEN_STACK_LABEL));
	struct profile_stack shaped = *stack;
	shaped.thread = shaper->threads[stack->thread];
	shaped.frames = shaper->path.items;
	shaped.depth = shaper->path.count;
	return shaped;
}

static void add_threads(struct shaper *shaper)
{
	for (size_t i = 0; i < shaper->whole->threads.count; i++) {
		const struct profile_thread *thread = &shaper->whole->threads.items[i];
		shaper->threads[i] =
			shape_keeps_thread(shaper->shape, thread) ?
				profile_add_thread(shaper->shaped, thread->process, thread->tid, thread->name) :
				LEFT_OUT;
	}
}

static void add_stacks(struct shaper *shaper)
{
	const struct profile *whole = shaper->whole;
	struct counts *total = &shaper->shaped->stats.total;
	list_presize(&shaper->shaped->stacks, whole->stacks.count);
	EACH(stack, &whole->stacks) {
		if (shaper->threads[stack->thread] != LEFT_OUT) {
			struct profile_stack shaped = reshape_stack(shaper, stack);
			shaper->stacks[stack - whole->stacks.items] = profile_add_stack(shaper->shaped, &shaped);
		} else {
			total->samples -= MIN(total->samples, stack->measures.count);
			total->troubles[TROUBLE_GAP] -=
				MIN(total->troubles[TROUBLE_GAP], stack->measures.troubles[TROUBLE_GAP]);
		}
	}
	EACH(stack, &whole->survey) {
		if (shaper->threads[stack->thread] != LEFT_OUT) {
			struct profile_stack shaped = reshape_stack(shaper, stack);
			shaper->survey[stack - whole->survey.items] = profile_add_surveyed(shaper->shaped, &shaped);
		}
	}
}

static void add_timelines(struct shaper *shaper)
{
	for (size_t i = 0; i < shaper->whole->threads.count; i++) {
		if (shaper->threads[i] == LEFT_OUT)
			continue;
		const struct profile_thread *thread = &shaper->whole->threads.items[i];
		struct profile_thread *shaped = &shaper->shaped->threads.items[shaper->threads[i]];
		list_presize(&shaped->timeline, thread->timeline.count);
		EACH(entry, &thread->timeline)
			list_push(&shaped->timeline, *entry);
		timeline_renumber(&shaped->timeline, shaper->stacks, shaper->survey);
	}
	EACH(reading, &shaper->whole->memory)
		list_push(&shaper->shaped->memory, *reading);
}

char *shape_warning(const struct shape *shape, const struct profile *whole)
{
	enum { LISTED = 5 };
	EACH(thread, &whole->threads)
		if (shape_keeps_thread(shape, thread))
			return NULL;
	if (!whole->threads.count)
		return NULL;
	size_t listed = 0;
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	fputs("--only-thread matches no thread that was sampled", stream);
	EACH(thread, &whole->threads)
		if (thread->tid && listed++ < LISTED)
			fprintf(stream, "%s%d (%s)", listed == 1 ? "; those are " : ", ", thread->tid,
				thread->name ? thread->name : "ended");
	if (listed > LISTED)
		fprintf(stream, " and %zu more", listed - LISTED);
	return draft_end(&draft);
}

struct profile *profile_reshape(const struct profile *whole, const struct shape *shape)
{
	struct profile *shaped = profile_create_like(whole, shape->detail);
	shaped->has_process_roots = shape->has_process_roots;
	shaped->has_thread_roots = shape->has_thread_roots;
	shaped->omitted_labels = shape->omitted_labels;
	shaped->python_only |= shape->python_only;
	EACH(process, &whole->processes)
		profile_add_process(shaped, process);
	struct shaper shaper = {
		whole,
		shape,
		shaped,
		.threads = alloc_zeroed(whole->threads.count, sizeof(size_t)),
		.stacks = alloc_zeroed(whole->stacks.count, sizeof(size_t)),
		.survey = alloc_zeroed(whole->survey.count, sizeof(size_t)),
		.frames = alloc_zeroed(whole->frames.all.count, sizeof(void *)),
		.is_hidden = alloc_zeroed(whole->frames.all.count, sizeof(bool)),
	};
	EACH(frame, &whole->frames.all)
		shaper.is_hidden[(*frame)->index] = hides(shape, *frame);
	add_threads(&shaper);
	shaped->lacks_some_threads |= shape->thread_choice_count > 0;
	add_stacks(&shaper);
	add_timelines(&shaper);
	char *warning = shape_warning(shape, whole);
	if (warning)
		list_push(&shaped->warnings, warning);
	profile_finish(shaped);
	free(shaper.threads);
	free(shaper.stacks);
	free(shaper.survey);
	free(shaper.frames);
	free(shaper.is_hidden);
	list_free(&shaper.path);
	return shaped;
}
