#include "merge/tally.h"

void tally_add(struct tally *tally, struct member *member, size_t topic, size_t trait, const void *detail)
{
	struct tally_mark mark = { topic, trait, tally->marks.count, detail, member };
	list_push(&tally->marks, mark);
}

static int compare_marks(const void *left, const void *right)
{
	const struct tally_mark *a = left;
	const struct tally_mark *b = right;
	int order = COMPARE(a->topic, b->topic);
	order = order ? order : COMPARE(a->trait, b->trait);
	return order ? order : COMPARE(a->order, b->order);
}

static int compare_shares(const void *left, const void *right)
{
	const struct tally_share *a = left;
	const struct tally_share *b = right;
	int order = COMPARE(a->topic, b->topic);
	order = order ? order : COMPARE(a->members.count, b->members.count);
	order = order ? order : COMPARE(a->members.items[0]->rank, b->members.items[0]->rank);
	order = order ? order : COMPARE(a->members.items[0]->number, b->members.items[0]->number);
	return order ? order : COMPARE(a->trait, b->trait);
}

void tally_finish(struct tally *tally)
{
	list_sort(&tally->marks, compare_marks);
	EACH(mark, &tally->marks) {
		bool is_new =
			mark == tally->marks.items || mark->topic != mark[-1].topic || mark->trait != mark[-1].trait;
		if (is_new)
			list_push(&tally->shares,
				  ((struct tally_share){ mark->topic, mark->trait, mark->detail, { 0 } }));
		if (is_new || mark->member != mark[-1].member)
			list_push(&tally->shares.items[tally->shares.count - 1].members, mark->member);
	}
	list_free(&tally->marks);
	list_sort(&tally->shares, compare_shares);
}

void tally_free(struct tally *tally)
{
	EACH(share, &tally->shares)
		list_free(&share->members);
	list_free(&tally->shares);
}
