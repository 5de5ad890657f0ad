#include "kernel/copy.h"

struct mf_thread_facts *mf_copy_facts(struct mf_copy *copy)
{
	return (struct mf_thread_facts *)((struct mf_piece *)copy->pieces + 1);
}

struct mf_position mf_position_from_facts(const struct mf_thread_facts *facts)
{
	struct mf_position position;
	mf_position_from_kernel(facts->registers, &position);
	position.syscall = MF_NO_SYSCALL;
	return position;
}

void mf_copy_fill_snapshot(struct mf_copy *copy, struct mf_target *target, struct mf_snapshot *snapshot)
{
	mf_snapshot_plan(snapshot, target, NULL);
	const unsigned char *bytes = (const unsigned char *)copy->pieces;
	for (const unsigned char *end = bytes + copy->size; bytes < end;) {
		const struct mf_piece *piece = (const struct mf_piece *)bytes;
		struct mf_given given = { { piece->address, piece->address + piece->size }, bytes + sizeof *piece };
		if (piece->kind == MF_PIECE_STACK)
			mf_snapshot_give_stack(snapshot, given);
		else if (piece->kind == MF_PIECE_OBJECT)
			(void)mf_vec_push(&snapshot->given, given);
		else if (piece->kind == MF_PIECE_MARK)
			(void)mf_vec_push(&snapshot->marks, ((struct mf_plan_mark){ piece->address, piece->owner }));
		bytes += mf_piece_extent(piece->size);
	}
	mf_snapshot_close_given(snapshot, mf_copy_facts(copy)->time);
}

void mf_copies_free(struct mf_copy *first)
{
	for (struct mf_copy *next; first; first = next) {
		next = first->next;
		free(first);
	}
}
