#include "profile/profile.h"

#include "common/labels.h"

#include <inttypes.h>
#include <string.h>

#define MAX_COMMAND_IN_ROOT 200

struct site_frames {
	size_t start, count; // in `chains`; the count is 0 until the site is named
};

struct namer {
	struct profile *profile;
	const struct subject *subject;
	struct site_frames *sites;
	LIST(const struct frame *) chains; // innermost first
};

static struct site_frames name_site(struct namer *namer, mf_site site)
{
	struct site_frames *known = &namer->sites[site];
	if (known->count)
		return *known;
	known->start = namer->chains.count;
	for (const struct mf_frame *frame = subject_frame(namer->subject, site); frame; frame = frame->inlined_into)
		list_push(&namer->chains, frames_add(&namer->profile->frames, frame));
	known->count = namer->chains.count - known->start;
	return *known;
}

static void add_stack(struct namer *namer, struct counted_stack *stack, size_t thread, const struct frame *process_root)
{
	struct profile *profile = namer->profile;
	enum { MOST_ADDED = 3 }; // two roots, and the label of an empty stack
	size_t depth = MOST_ADDED;
	for (size_t i = 0; i < stack->depth; i++)
		depth += name_site(namer, stack->sites[i]).count;
	struct profile_stack named = { thread, .frames = alloc_zeroed(depth, sizeof(void *)), .count = stack->count,
				       .source = stack };
	memcpy(named.troubles, stack->troubles, sizeof named.troubles);
	if (process_root)
		named.frames[named.depth++] = process_root;
	if (profile->has_thread_roots)
		named.frames[named.depth++] = frames_add_root(&profile->frames, profile->threads.items[thread].label);
	if (!stack->depth)
		named.frames[named.depth++] = frames_add_root(&profile->frames, EMPTY_STACK_LABEL);
	for (size_t i = stack->depth; i-- > 0;) {
		struct site_frames chain = namer->sites[stack->sites[i]];
		for (size_t k = chain.count; namer->chains.items && k-- > 0;)
			named.frames[named.depth++] = namer->chains.items[chain.start + k];
	}
	list_push(&profile->stacks, named);
	profile->threads.items[thread].count += stack->count;
	split_add(&profile->split, namer->subject, stack, stack->count);
}

static void add_threads(struct profile *profile, const struct subject *subject)
{
	if (!profile->keeps_threads_apart) {
		list_push(&profile->threads, ((struct profile_thread){ .subject = subject }));
		return;
	}
	EACH(entry, &subject->counter.threads) {
		const struct counted_thread *thread = *entry;
		char *label = alloc_format("thread %d (%s)", thread->tid, thread->name ? thread->name : "ended");
		list_push(&profile->threads, ((struct profile_thread){ subject, thread, label, 0 }));
	}
}

static void add_subject(struct profile *profile, const struct subject *subject)
{
	size_t first_thread = profile->threads.count;
	add_threads(profile, subject);
	const struct frame *root = NULL;
	if (profile->subjects->follows_family) {
		char *label = alloc_format("process %d (%.*s)", subject->pid, MAX_COMMAND_IN_ROOT,
					   subject_short_command(subject));
		root = frames_add_root(&profile->frames, label);
		free(label);
	}
	struct namer namer = {
		profile, subject, alloc_zeroed(subject->counter.site_count, sizeof *namer.sites), { 0 }
	};
	EACH(stack, &subject->counter.stacks)
		add_stack(&namer, *stack, first_thread + (profile->keeps_threads_apart ? (*stack)->thread->index : 0),
			  root);
	free(namer.sites);
	list_free(&namer.chains);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct profile_stack *a = left;
	const struct profile_stack *b = right;
	for (size_t i = 0; i < a->depth && i < b->depth; i++)
		if (a->frames[i] != b->frames[i])
			return COMPARE(a->frames[i]->index, b->frames[i]->index);
	return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->thread, b->thread);
}

static void merge_equal_stacks(struct profile *profile)
{
	size_t kept = 0;
	EACH(stack, &profile->stacks) {
		struct profile_stack *last = kept ? &profile->stacks.items[kept - 1] : NULL;
		bool is_new = !last || compare_stacks(last, stack) != 0;
		stack->source->named = kept - !is_new;
		if (is_new) {
			profile->stacks.items[kept++] = *stack;
			continue;
		}
		last->count += stack->count;
		for (size_t i = 0; i < TROUBLES; i++)
			last->troubles[i] += stack->troubles[i];
		free(stack->frames);
	}
	profile->stacks.count = kept;
}

void profile_name_stacks(struct profile *profile)
{
	EACH(subject, &profile->subjects->all)
		if ((*subject)->counter.stacks.count)
			add_subject(profile, *subject);
	frames_sort(&profile->frames);
	list_sort(&profile->stacks, compare_stacks);
	merge_equal_stacks(profile);
}

void profile_free(struct profile *profile)
{
	EACH(stack, &profile->stacks)
		free(stack->frames);
	EACH(thread, &profile->threads)
		free(thread->label);
	EACH(warning, &profile->warnings)
		free(*warning);
	list_free(&profile->stacks);
	list_free(&profile->threads);
	list_free(&profile->warnings);
	frames_clear(&profile->frames);
}

char *profile_summary(const struct profile *profile)
{
	const struct counts *total = &profile->stats->total;
	return alloc_format("%" PRIu64 " samples in %.1f s at %g Hz, mode %s; %" PRIu64 " with a gap, %" PRIu64
			    " dropped, %" PRIu64 " ticks missed",
			    total->samples, profile->stats->seconds, profile->rate, label_mode(profile->mode),
			    total->troubles[TROUBLE_GAP], total->troubles[TROUBLE_DROPPED],
			    total->troubles[TROUBLE_MISSED]);
}

char *profile_thread_title(const struct profile *profile, const struct profile_thread *thread)
{
	if (profile->subjects->follows_family)
		return alloc_format("process %d, %s", thread->subject->pid, thread->label);
	return alloc_copy(thread->label);
}

char *profile_function_title(const struct function *function)
{
	return function->category == CATEGORY_GAP ? alloc_format("<gap: %s>", function->name) :
						    alloc_copy(function->name);
}
