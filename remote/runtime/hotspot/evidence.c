#include "runtime/hotspot/evidence.h"

// The kernel charges for each span, so near ones are joined. A change between them only causes a new reading.
#define LARGEST_JOINED_GAP 64

void mf_evidence_begin(struct mf_witnessing *witnessing, struct mf_snapshot *memory)
{
	witnessing->trail.count = 0;
	memory->trail = &witnessing->trail;
}

static bool join_spans(mf_trail *trail, struct mf_evidence *evidence)
{
	mf_span_sort(trail);
	MF_EACH(span, trail) {
		struct mf_span *last = evidence->count ? &evidence->spans[evidence->count - 1] : NULL;
		if (last && span->start <= last->end + LARGEST_JOINED_GAP)
			last->end = MF_MAX(last->end, span->end);
		else if (evidence->count < MF_MAX_EVIDENCE_SPANS)
			evidence->spans[evidence->count++] = *span;
		else
			return false;
	}
	return true;
}

// One read for each span, into adjoining parts of the witnessing's bytes.
static bool plan_reads(struct mf_witnessing *witnessing, const struct mf_evidence *evidence,
		       struct mf_read ret[MF_MAX_EVIDENCE_SPANS])
{
	size_t size = 0;
	for (size_t i = 0; i < evidence->count; i++)
		size += mf_span_size(evidence->spans[i]);
	if (!size || !mf_vec_reserve(&witnessing->bytes, size))
		return false;
	witnessing->bytes.count = 0;
	for (size_t i = 0; i < evidence->count; i++) {
		ret[i] = (struct mf_read){ evidence->spans[i].start, mf_span_size(evidence->spans[i]),
					   .buffer = witnessing->bytes.items + witnessing->bytes.count };
		witnessing->bytes.count += ret[i].size;
	}
	return true;
}

void mf_evidence_end(struct mf_witnessing *witnessing, struct mf_snapshot *memory, struct mf_evidence *ret)
{
	struct mf_read reads[MF_MAX_EVIDENCE_SPANS];
	memory->trail = NULL;
	ret->count = 0;
	bool is_whole = join_spans(&witnessing->trail, ret) && plan_reads(witnessing, ret, reads);
	for (size_t i = 0; is_whole && i < ret->count; i++)
		is_whole = mf_snapshot_read(memory, reads[i].address, reads[i].buffer, reads[i].size);
	if (is_whole)
		ret->hash = mf_hash_bytes(witnessing->bytes.items, witnessing->bytes.count);
	else
		ret->count = 0;
}

bool mf_evidence_holds(struct mf_witnessing *witnessing, struct mf_target *target, const struct mf_evidence *evidence)
{
	struct mf_read reads[MF_MAX_EVIDENCE_SPANS];
	if (!plan_reads(witnessing, evidence, reads))
		return false;
	target->ops->read(target, reads, evidence->count);
	for (size_t i = 0; i < evidence->count; i++)
		if (reads[i].done != reads[i].size)
			return false;
	return mf_hash_bytes(witnessing->bytes.items, witnessing->bytes.count) == evidence->hash;
}

void mf_witnessing_free(struct mf_witnessing *witnessing)
{
	mf_vec_free(&witnessing->trail);
	mf_vec_free(&witnessing->bytes);
}
