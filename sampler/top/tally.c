#include "top/tally.h"

#include <search.h>
#include <string.h>

static struct tally_row *row_for(struct tally_table *table, const struct frame *frame)
{
	if (frame->index == table->rows.count)
		list_push(&table->rows, ((struct tally_row){ .frame = frame }));
	return &table->rows.items[frame->index];
}

static void count_frame(struct tally *tally, struct tally_row *row, uint64_t count, bool is_innermost)
{
	row->own += is_innermost ? count : 0;
	row->total += row->counted_for == tally->stacks_counted ? 0 : count;
	row->counted_for = tally->stacks_counted;
}

static int compare_calls(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct tally_call, own));
}

static void count_call(struct tally *tally, struct tally_table *table, struct tally_call key, uint64_t count,
		       bool is_innermost)
{
	struct tally_call **slot = ALLOC_RETRY(tsearch(&key, &table->call_tree, compare_calls));
	if (*slot == &key) {
		*slot = alloc_clone(&key, sizeof key);
		list_push(&table->calls, *slot);
	}
	struct tally_call *call = *slot;
	call->own += is_innermost ? count : 0;
	call->total += call->counted_for == tally->stacks_counted ? 0 : count;
	call->counted_for = tally->stacks_counted;
}

// `frames` has the table's frame for each of the profile's that has been met.
static void count_frames(struct tally *tally, unsigned kind, const struct profile_stack *stack,
			 const struct frame **frames)
{
	struct tally_table *table = &tally->tables[kind];
	uint64_t count = stack->measures.count;
	const struct frame *callee = NULL;
	size_t counted = 0;
	for (size_t i = stack->depth; i-- > 0;) {
		enum category category = stack->frames[i]->function->category;
		if (kind & TALLY_PYTHON_ONLY && category != CATEGORY_PYTHON && category != CATEGORY_ROOT)
			continue;
		const struct frame **frame = &frames[stack->frames[i]->index];
		*frame = *frame ? *frame : frames_add_like(&table->frames, stack->frames[i]);
		count_frame(tally, row_for(table, *frame), count, !callee);
		if (callee)
			count_call(tally, table, (struct tally_call){ callee->index, .caller = (*frame)->index }, count,
				   counted == 1);
		callee = *frame;
		counted++;
	}
	if (!callee)
		count_frame(tally, row_for(table, frames_add_root(&table->frames, EMPTY_STACK_LABEL)), count, true);
}

static void count_thread(struct tally *tally, const struct profile_stack *stack, const struct profile_thread *thread)
{
	struct tally_table *table = &tally->tables[TALLY_THREADS];
	char *id = alloc_format("%d", thread->tid);
	struct tally_row *row = row_for(table, frames_add_root(&table->frames, id));
	free(id);
	count_frame(tally, row, stack->measures.count, stack->state.traits & TRAIT_HOLDS_GIL);
	free(row->thread_name);
	row->thread_name = alloc_copy(thread->name ? thread->name : "");
}

void tally_add(struct tally *tally, const struct profile *profile)
{
	for (unsigned kind = 0; kind < TALLY_THREADS; kind++) {
		const struct frame **frames = alloc_zeroed(profile->frames.all.count, sizeof(void *));
		tally->tables[kind].frames.detail =
			kind & TALLY_BY_LINE ? DETAIL_PYTHON_LINES | DETAIL_NATIVE_LINES : 0;
		EACH(stack, &profile->stacks) {
			tally->stacks_counted++;
			count_frames(tally, kind, stack, frames);
		}
		free(frames);
	}
	EACH(stack, &profile->stacks) {
		tally->stacks_counted++;
		count_thread(tally, stack, &profile->threads.items[stack->thread]);
		split_add(&tally->split, profile_process_of(profile, stack), &stack->state, stack->measures.count);
	}
}

void tally_clear(struct tally *tally)
{
	for (size_t kind = 0; kind < TALLY_TABLES; kind++) {
		EACH(row, &tally->tables[kind].rows)
			free(row->thread_name);
		tdestroy(tally->tables[kind].call_tree, free);
		list_free(&tally->tables[kind].calls);
		frames_clear(&tally->tables[kind].frames);
		list_free(&tally->tables[kind].rows);
	}
	*tally = (struct tally){ 0 };
}
