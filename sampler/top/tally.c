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

static void count_frames(struct tally *tally, unsigned kind, const struct viewed_stack *viewed, uint64_t count)
{
	struct tally_table *table = &tally->tables[kind];
	table->frames.detail = kind & TALLY_BY_LINE ? DETAIL_PYTHON_LINES | DETAIL_NATIVE_LINES : 0;
	bool is_innermost = true;
	const char *lack = EMPTY_STACK_LABEL;
	for (size_t i = 0; i < viewed->frames.count; i++) {
		const struct mf_frame *frame = viewed->frames.items[i];
		if (kind & TALLY_PYTHON_ONLY && frame->kind != MF_FRAME_PYTHON)
			continue;
		if (viewed->showing.items[i] != MF_SHOWN) {
			lack = HIDDEN_STACK_LABEL;
			continue;
		}
		count_frame(tally, row_for(table, frames_add(&table->frames, frame)), count, is_innermost);
		is_innermost = false;
	}
	if (is_innermost)
		count_frame(tally, row_for(table, frames_add_root(&table->frames, lack)), count, true);
}

static void count_thread(struct tally *tally, const struct sampled_stack *stack, pid_t tid, const char *name)
{
	struct tally_table *table = &tally->tables[TALLY_THREADS];
	char *id = alloc_format("%d", tid);
	struct tally_row *row = row_for(table, frames_add_root(&table->frames, id));
	free(id);
	count_frame(tally, row, stack->count, stack->traits & TRAIT_HOLDS_GIL);
	free(row->thread_name);
	row->thread_name = alloc_copy(name ? name : "");
}

void tally_add(struct tally *tally, const struct sampled_stack *stack, const struct viewed_stack *viewed, pid_t tid,
	       const char *thread_name)
{
	tally->stacks_counted++;
	for (unsigned kind = 0; kind < TALLY_THREADS; kind++)
		count_frames(tally, kind, viewed, stack->count);
	count_thread(tally, stack, tid, thread_name);
	split_add(&tally->split, stack);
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
