#include "formats/recording.h"

#include "common/labels.h"

#include <inttypes.h>
#include <string.h>

#define MAX_COMMAND_IN_ROOT 200

struct site_frames {
	size_t start, count; // in `chains`; the count is 0 until the site is named
};

struct namer {
	struct recording *recording;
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
		list_push(&namer->chains, frames_add(&namer->recording->frames, frame));
	known->count = namer->chains.count - known->start;
	return *known;
}

static void add_stack(struct namer *namer, struct profile_stack *stack, size_t thread, const struct frame *process_root)
{
	struct recording *recording = namer->recording;
	enum { MOST_ADDED = 3 }; // two roots, and the label of an empty stack
	size_t depth = MOST_ADDED;
	for (size_t i = 0; i < stack->depth; i++)
		depth += name_site(namer, stack->sites[i]).count;
	struct named_stack named = { thread, .frames = alloc_zeroed(depth, sizeof(void *)), .count = stack->count,
				     .source = stack };
	memcpy(named.troubles, stack->troubles, sizeof named.troubles);
	if (process_root)
		named.frames[named.depth++] = process_root;
	if (recording->has_thread_roots)
		named.frames[named.depth++] =
			frames_add_root(&recording->frames, recording->threads.items[thread].label);
	if (!stack->depth)
		named.frames[named.depth++] = frames_add_root(&recording->frames, EMPTY_STACK_LABEL);
	for (size_t i = stack->depth; i-- > 0;) {
		struct site_frames chain = namer->sites[stack->sites[i]];
		for (size_t k = chain.count; namer->chains.items && k-- > 0;)
			named.frames[named.depth++] = namer->chains.items[chain.start + k];
	}
	list_push(&recording->stacks, named);
	recording->threads.items[thread].count += stack->count;
	split_add(&recording->split, namer->subject, stack, stack->count);
}

static void add_threads(struct recording *recording, const struct subject *subject)
{
	if (!recording->keeps_threads_apart) {
		list_push(&recording->threads, ((struct named_thread){ .subject = subject }));
		return;
	}
	EACH(entry, &subject->profile.threads) {
		const struct profile_thread *thread = *entry;
		char *label = alloc_format("thread %d (%s)", thread->tid, thread->name ? thread->name : "ended");
		list_push(&recording->threads, ((struct named_thread){ subject, thread, label, 0 }));
	}
}

static void add_subject(struct recording *recording, const struct subject *subject)
{
	size_t first_thread = recording->threads.count;
	add_threads(recording, subject);
	const struct frame *root = NULL;
	if (recording->subjects->follows_family) {
		char *label = alloc_format("process %d (%.*s)", subject->pid, MAX_COMMAND_IN_ROOT,
					   subject_short_command(subject));
		root = frames_add_root(&recording->frames, label);
		free(label);
	}
	struct namer namer = {
		recording, subject, alloc_zeroed(subject->profile.site_count, sizeof *namer.sites), { 0 }
	};
	EACH(stack, &subject->profile.stacks)
		add_stack(&namer, *stack, first_thread + (recording->keeps_threads_apart ? (*stack)->thread->index : 0),
			  root);
	free(namer.sites);
	list_free(&namer.chains);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct named_stack *a = left;
	const struct named_stack *b = right;
	for (size_t i = 0; i < a->depth && i < b->depth; i++)
		if (a->frames[i] != b->frames[i])
			return COMPARE(a->frames[i]->index, b->frames[i]->index);
	return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->thread, b->thread);
}

static void merge_equal_stacks(struct recording *recording)
{
	size_t kept = 0;
	EACH(stack, &recording->stacks) {
		struct named_stack *last = kept ? &recording->stacks.items[kept - 1] : NULL;
		bool is_new = !last || compare_stacks(last, stack) != 0;
		stack->source->named = kept - !is_new;
		if (is_new) {
			recording->stacks.items[kept++] = *stack;
			continue;
		}
		last->count += stack->count;
		for (size_t i = 0; i < TROUBLES; i++)
			last->troubles[i] += stack->troubles[i];
		free(stack->frames);
	}
	recording->stacks.count = kept;
}

void recording_name_stacks(struct recording *recording)
{
	EACH(subject, &recording->subjects->all)
		if ((*subject)->profile.stacks.count)
			add_subject(recording, *subject);
	frames_sort(&recording->frames);
	list_sort(&recording->stacks, compare_stacks);
	merge_equal_stacks(recording);
}

void recording_free(struct recording *recording)
{
	EACH(stack, &recording->stacks)
		free(stack->frames);
	EACH(thread, &recording->threads)
		free(thread->label);
	EACH(warning, &recording->warnings)
		free(*warning);
	list_free(&recording->stacks);
	list_free(&recording->threads);
	list_free(&recording->warnings);
	frames_clear(&recording->frames);
}

char *recording_summary(const struct recording *recording)
{
	const struct counts *total = &recording->stats->total;
	return alloc_format("%" PRIu64 " samples in %.1f s at %g Hz, mode %s; %" PRIu64 " with a gap, %" PRIu64
			    " dropped, %" PRIu64 " ticks missed",
			    total->samples, recording->stats->seconds, recording->rate, label_mode(recording->mode),
			    total->troubles[TROUBLE_GAP], total->troubles[TROUBLE_DROPPED],
			    total->troubles[TROUBLE_MISSED]);
}

char *recording_thread_title(const struct recording *recording, const struct named_thread *thread)
{
	if (recording->subjects->follows_family)
		return alloc_format("process %d, %s", thread->subject->pid, thread->label);
	return alloc_copy(thread->label);
}

char *recording_function_title(const struct function *function)
{
	return function->category == CATEGORY_GAP ? alloc_format("<gap: %s>", function->name) :
						    alloc_copy(function->name);
}
