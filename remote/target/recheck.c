#include "target/recheck.h"

#define ROUNDS 2
// The fields of one object are fetched by one read, since the kernel charges for each.
#define LARGEST_JOINED_READ 512
#define RECENT_READS 8

void mf_recheck_begin(struct mf_recheck *recheck, struct mf_snapshot *snapshot)
{
	recheck->trail.count = recheck->read_of_span.count = recheck->reads.count = 0;
	snapshot->trail = &recheck->trail;
}

static bool cover(struct mf_recheck *recheck, struct mf_span span)
{
	size_t count = recheck->reads.count;
	for (size_t i = count - MF_MIN(count, RECENT_READS); i < count; i++) {
		struct mf_read *read = &recheck->reads.items[i];
		struct mf_span both = { MF_MIN(read->address, span.start),
					MF_MAX(read->address + read->size, span.end) };
		if (mf_span_size(both) <= LARGEST_JOINED_READ) {
			*read = (struct mf_read){ .address = both.start, .size = mf_span_size(both) };
			return mf_vec_push(&recheck->read_of_span, i);
		}
	}
	return mf_vec_push(&recheck->reads, ((struct mf_read){ .address = span.start, .size = mf_span_size(span) })) &&
	       mf_vec_push(&recheck->read_of_span, count);
}

// Leaves `count` at the reads of one round.
static bool plan_rounds(struct mf_recheck *recheck)
{
	MF_EACH(span, &recheck->trail)
		if (!cover(recheck, *span))
			return false;
	size_t count = recheck->reads.count;
	size_t size = 0;
	MF_EACH(read, &recheck->reads)
		size += read->size;
	if (!mf_vec_reserve(&recheck->reads, ROUNDS * count) || !mf_vec_reserve(&recheck->bytes, ROUNDS * size))
		return false;
	unsigned char *buffer = recheck->bytes.items;
	for (size_t i = 0; i < ROUNDS * count; i++) {
		struct mf_read *read = &recheck->reads.items[i];
		if (i >= count)
			*read = recheck->reads.items[i - count];
		read->buffer = buffer;
		buffer += read->size;
	}
	return true;
}

static bool agrees(const struct mf_recheck *recheck, struct mf_snapshot *snapshot, const struct mf_read *round)
{
	for (size_t i = 0; i < recheck->trail.count; i++) {
		struct mf_span span = recheck->trail.items[i];
		const struct mf_read *read = &round[recheck->read_of_span.items[i]];
		if (read->done != read->size ||
		    !mf_snapshot_equals(snapshot, span.start, (char *)read->buffer + (span.start - read->address),
					mf_span_size(span)))
			return false;
	}
	return true;
}

bool mf_recheck_end(struct mf_recheck *recheck, struct mf_snapshot *snapshot)
{
	snapshot->trail = NULL;
	if (!recheck->trail.count || !plan_rounds(recheck))
		return false;
	size_t count = recheck->reads.count;
	snapshot->target->ops->read(snapshot->target, recheck->reads.items, ROUNDS * count);
	for (size_t round = 0; round < ROUNDS; round++)
		if (!agrees(recheck, snapshot, recheck->reads.items + round * count))
			return false;
	return true;
}

void mf_recheck_free(struct mf_recheck *recheck)
{
	mf_vec_free(&recheck->trail);
	mf_vec_free(&recheck->read_of_span);
	mf_vec_free(&recheck->reads);
	mf_vec_free(&recheck->bytes);
}
