#include "formats/recording.h"

#include "common/cli.h"
#include "common/labels.h"

#include <stdlib.h>
#include <string.h>

static void add_stack(const struct profile_stack *stack, void *arg)
{
	struct recording *recording = arg;
	size_t depth = 0;
	for (size_t i = 0; i < stack->depth; i++)
		for (const struct mf_frame *frame = mf_process_frame(recording->process, stack->sites[i]); frame;
		     frame = frame->inlined_into)
			depth++;
	struct named_stack *named = &recording->stacks[recording->stack_count++];
	*named = (struct named_stack){ .thread = stack->thread,
				       .frames = cli_allocate(depth, sizeof(void *)),
				       .count = stack->count };
	for (size_t i = 0; i < stack->depth; i++)
		for (const struct mf_frame *frame = mf_process_frame(recording->process, stack->sites[i]);
		     frame && named->depth < depth; frame = frame->inlined_into)
			named->frames[named->depth++] = frame;
}

static const char *origin(const struct mf_frame *frame)
{
	const char *text = frame->kind == MF_FRAME_PYTHON ? frame->file : frame->module;
	return text ? text : "";
}

int recording_compare_functions(const struct mf_frame *a, const struct mf_frame *b)
{
	if (a == b)
		return 0;
	struct label_buffer buffers[2];
	int order =
		strcmp(label_function(a, LABEL_FUNCTION, &buffers[0]), label_function(b, LABEL_FUNCTION, &buffers[1]));
	if (!order)
		order = (int)a->kind - (int)b->kind;
	return order ? order : strcmp(origin(a), origin(b));
}

static int compare_frames(const struct mf_frame *a, const struct mf_frame *b)
{
	int order = recording_compare_functions(a, b);
	if (!order && a->kind == MF_FRAME_PYTHON)
		order = a->line - b->line;
	const unsigned shown = MF_FRAME_GUESSED | MF_FRAME_LINE_APPROXIMATE;
	return order ? order : (int)(a->flags & shown) - (int)(b->flags & shown);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct named_stack *a = left;
	const struct named_stack *b = right;
	int order = a->thread == b->thread ? 0 : a->thread->tid - b->thread->tid;
	for (size_t i = 1; !order && i <= a->depth && i <= b->depth; i++)
		order = compare_frames(a->frames[a->depth - i], b->frames[b->depth - i]);
	return order ? order : (a->depth > b->depth) - (a->depth < b->depth);
}

void recording_name_stacks(struct recording *recording, const struct profile *profile)
{
	struct named_stack *stacks = cli_allocate(profile->stack_count, sizeof *stacks);
	recording->process = profile->process;
	recording->stacks = stacks;
	recording->stack_count = 0;
	profile_each_stack(profile, add_stack, recording);
	qsort(stacks, recording->stack_count, sizeof *stacks, compare_stacks);

	size_t kept = 0;
	for (size_t i = 0; i < recording->stack_count; i++) {
		if (kept && compare_stacks(&stacks[kept - 1], &stacks[i]) == 0) {
			stacks[kept - 1].count += stacks[i].count;
			free(stacks[i].frames);
		} else {
			stacks[kept++] = stacks[i];
		}
	}
	recording->stack_count = kept;
}

void recording_free(struct recording *recording)
{
	for (size_t i = 0; i < recording->stack_count; i++)
		free(recording->stacks[i].frames);
	free(recording->stacks);
}
