#include "jit/layer.h"

#include "base/util.h"

#include <search.h>

#define ALLOCATION_OVERHEAD 64 // the tree's node, and malloc's headers

static size_t size_of(const struct mf_jit_code *code)
{
	size_t size = sizeof *code + strlen(code->name) + ALLOCATION_OVERHEAD;
	// A registration's details are shared, and are freed when the target withdraws the registration.
	const struct mf_jit_details *details = code->registration ? NULL : code->details;
	if (details)
		size += sizeof *details + details->cfi.size + details->cfi.fdes.capacity * sizeof(struct mf_fde) +
			details->lines.capacity * sizeof(struct mf_jit_line) + details->files.capacity;
	return size;
}

// Spans that overlap count as equal, so a search finds any span that is in the way.
static int compare_spans(const void *left, const void *right)
{
	const struct mf_span *a = left;
	const struct mf_span *b = right;
	return mf_spans_overlap(*a, *b) ? 0 : mf_span_compare(a, b);
}

static struct mf_jit_code *find_overlap(const struct mf_jit_layer *layer, struct mf_span span)
{
	struct mf_jit_code **found = span.start < span.end ? tfind(&span, &layer->tree, compare_spans) : NULL;
	return found ? *found : NULL;
}

void mf_layer_init(struct mf_jit_layer *layer, uint64_t *serial)
{
	*layer = (struct mf_jit_layer){ 0 };
	layer->serial = serial;
	TAILQ_INIT(&layer->by_use);
}

void mf_layer_remove(struct mf_jit_layer *layer, struct mf_jit_code *code)
{
	tdelete(code, &layer->tree, compare_spans);
	TAILQ_REMOVE(&layer->by_use, code, by_use);
	layer->size -= size_of(code);
	mf_jit_code_destroy(code);
}

static void insert(struct mf_jit_layer *layer, struct mf_jit_code *code)
{
	if (!MF_ALLOCATING(tsearch(code, &layer->tree, compare_spans))) {
		mf_jit_code_destroy(code);
		return;
	}
	TAILQ_INSERT_TAIL(&layer->by_use, code, by_use);
	layer->size += size_of(code);
}

// A JIT may name a whole region and then the functions in it, so a bare name keeps the rest of its range.
// Unwind information and lines describe one piece of code, which is gone if any of it is.
static void displace(struct mf_jit_layer *layer, struct mf_jit_code *old, struct mf_span taken)
{
	bool keeps_start = !old->details && old->span.start < taken.start;
	bool keeps_end = !old->details && old->span.end > taken.end;
	struct mf_jit_code *end = NULL;
	if (keeps_end)
		end = mf_jit_code_create((struct mf_span){ taken.end, old->span.end }, old->name, strlen(old->name),
					 NULL);
	if (end)
		end->serial = old->serial;
	if (keeps_start)
		old->span.end = taken.start;
	else
		mf_layer_remove(layer, old);
	if (end)
		insert(layer, end);
}

void mf_layer_add(struct mf_jit_layer *layer, struct mf_jit_code *code)
{
	if (!code)
		return;
	if (code->span.start >= code->span.end) {
		mf_jit_code_destroy(code);
		return;
	}
	for (struct mf_jit_code *old; (old = find_overlap(layer, code->span));) {
		displace(layer, old, code->span);
		code->replaces = true;
	}
	layer->has_forgotten |= layer->size > MF_MAX_LAYER_SIZE;
	while (layer->size > MF_MAX_LAYER_SIZE)
		mf_layer_remove(layer, TAILQ_FIRST(&layer->by_use));
	code->serial = ++*layer->serial;
	insert(layer, code);
}

struct mf_jit_code *mf_layer_find(struct mf_jit_layer *layer, uint64_t address)
{
	struct mf_jit_code *code = find_overlap(layer, (struct mf_span){ address, address + 1 });
	if (code) {
		TAILQ_REMOVE(&layer->by_use, code, by_use);
		TAILQ_INSERT_TAIL(&layer->by_use, code, by_use);
	}
	return code;
}

// Code that is not executable just now stays, as some JITs remove the right to execute while they write.
void mf_layer_drop_unmapped(struct mf_jit_layer *layer, const struct mf_mappings *mappings)
{
	uint64_t start = mf_now();
	if (layer->size <= 2 * layer->size_when_pruned && start < layer->prune_rests_until)
		return;
	const struct mf_mapping *all = mappings->list.items;
	for (struct mf_jit_code *code = TAILQ_FIRST(&layer->by_use), *next; code; code = next) {
		next = TAILQ_NEXT(code, by_use);
		size_t rank = mf_span_rank(all, mappings->list.count, sizeof *all, code->span.end - 1);
		if (!rank || !mf_spans_overlap(all[rank - 1].span, code->span))
			mf_layer_remove(layer, code);
	}
	layer->size_when_pruned = layer->size;
	layer->prune_rests_until = mf_rest_until(start);
}

static void destroy_code(void *code)
{
	mf_jit_code_destroy(code);
}

void mf_layer_clear(struct mf_jit_layer *layer)
{
	tdestroy(layer->tree, destroy_code);
	mf_layer_init(layer, layer->serial);
}
