#include "top/tally.h"

#include "profile/profile.h"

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

static void count_frames(struct tally *tally, unsigned kind, const struct subject *subject,
			 const struct counted_stack *stack, uint64_t count)
{
	struct tally_table *table = &tally->tables[kind];
	table->frames.detail = kind & TALLY_BY_LINE ? DETAIL_PYTHON_LINES | DETAIL_NATIVE_LINES : 0;
	bool is_innermost = true;
	for (size_t i = 0; i < stack->depth; i++) {
		for (const struct mf_frame *frame = subject_frame(subject, stack->sites[i]); frame;
		     frame = frame->inlined_into) {
			if (kind & TALLY_PYTHON_ONLY && frame->kind != MF_FRAME_PYTHON)
				continue;
			count_frame(tally, row_for(table, frames_add(&table->frames, frame)), count, is_innermost);
			is_innermost = false;
		}
	}
	if (is_innermost)
		count_frame(tally, row_for(table, frames_add_root(&table->frames, EMPTY_STACK_LABEL)), count, true);
}

static void count_thread(struct tally *tally, const struct counted_stack *stack, uint64_t count)
{
	struct tally_table *table = &tally->tables[TALLY_THREADS];
	char *id = alloc_format("%d", stack->thread->tid);
	struct tally_row *row = row_for(table, frames_add_root(&table->frames, id));
	free(id);
	count_frame(tally, row, count, stack->traits & TRAIT_HOLDS_GIL);
	free(row->thread_name);
	row->thread_name = alloc_copy(stack->thread->name ? stack->thread->name : "");
}

void tally_update(struct tally *tally, const struct subjects *subjects)
{
	EACH(subject, &subjects->all) {
		EACH(entry, &(*subject)->counter.stacks) {
			struct counted_stack *stack = *entry;
			uint64_t count = stack->count - stack->count_shown;
			if (!count)
				continue;
			stack->count_shown = stack->count;
			tally->stacks_counted++;
			for (unsigned kind = 0; kind < TALLY_THREADS; kind++)
				count_frames(tally, kind, *subject, stack, count);
			count_thread(tally, stack, count);
			split_add(&tally->split, *subject, stack, count);
		}
	}
}

void tally_clear(struct tally *tally)
{
	EACH(row, &tally->tables[TALLY_THREADS].rows)
		free(row->thread_name);
	for (size_t kind = 0; kind < TALLY_TABLES; kind++) {
		frames_clear(&tally->tables[kind].frames);
		list_free(&tally->tables[kind].rows);
	}
	*tally = (struct tally){ 0 };
}
