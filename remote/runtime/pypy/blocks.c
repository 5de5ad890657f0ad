#include "runtime/pypy/blocks.h"

#include "runtime/pypy/traces.h"

enum { NODE_START = 0, NODE_DATA = 8, NODE_NEXT = 16, LEVELS = 8, HEAD_SIZE = NODE_NEXT + LEVELS * MF_WORD };
enum { DATA_SIZES = 0, DATA_SCOPES = 8 }; // code size in bytes, then scopes' size in words, 32 bits each
#define MAX_SEARCH_STEPS 4096
#define MAX_SCOPES 65536

struct node {
	uint64_t address;
	struct mf_span span;
	uint64_t scopes, scope_count;
};

// A node's data follows its links.
static bool read_node(struct mf_pypy_heap *heap, uint64_t address, struct node *ret)
{
	uint64_t data = mf_pypy_word(heap, address + NODE_DATA);
	if (data <= address + NODE_NEXT || data > address + HEAD_SIZE || data % MF_WORD)
		return false;
	uint64_t start = mf_pypy_word(heap, address + NODE_START);
	uint64_t sizes = mf_pypy_word(heap, data + DATA_SIZES);
	uint64_t scope_bytes = (sizes >> 32) * MF_WORD;
	*ret = (struct node){ address,
			      { start, start + (uint32_t)sizes },
			      mf_pypy_word(heap, data + DATA_SCOPES),
			      scope_bytes / sizeof(struct mf_pypy_scope) };
	return !heap->failed && ret->span.start < ret->span.end && scope_bytes % sizeof(struct mf_pypy_scope) == 0 &&
	       ret->scope_count <= MAX_SCOPES;
}

static bool is_first_node(struct mf_pypy_heap heap, uint64_t address)
{
	struct node node;
	const struct mf_mapping *mapping;
	return address % MF_WORD == 0 && read_node(&heap, address, &node) && node.scope_count &&
	       mf_snapshot_read(heap.memory, node.span.start, NULL, 1) &&
	       mf_snapshot_read(heap.memory, node.scopes, NULL, 1) &&
	       (!(mapping = mf_mappings_find(&heap.memory->target->mappings, node.span.start)) || mapping->executable);
}

bool mf_pypy_blocks_find_head(struct mf_pypy_blocks *blocks, const struct mf_pypy_description *description,
			      struct mf_target *target)
{
	if (blocks->head)
		return false;
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, target);
	mf_snapshot_add_window(&memory, description->bss);
	struct mf_pypy_heap heap = { .description = description, .memory = &memory };
	for (uint64_t at = description->bss.start; !blocks->head && at + HEAD_SIZE <= description->bss.end;
	     at += MF_WORD) {
		uint64_t first = mf_snapshot_word_or_zero(&memory, at + NODE_NEXT);
		if (first && !mf_snapshot_word_or_zero(&memory, at + NODE_START) &&
		    !mf_snapshot_word_or_zero(&memory, at + NODE_DATA) && is_first_node(heap, first))
			blocks->head = at;
	}
	mf_snapshot_free(&memory);
	return blocks->head != 0;
}

// The last node that starts at or before `address`.
static bool search(const struct mf_pypy_blocks *blocks, struct mf_pypy_heap *heap, uint64_t address, struct node *ret)
{
	uint64_t node = blocks->head;
	uint64_t level = blocks->head ? LEVELS : 0;
	for (int steps = 0; level > 0 && steps < MAX_SEARCH_STEPS && !heap->failed; steps++) {
		uint64_t next = mf_pypy_word(heap, node + NODE_NEXT + (level - 1) * MF_WORD);
		if (next && mf_pypy_word(heap, next + NODE_START) <= address)
			node = next;
		else
			level--;
	}
	return node != blocks->head && read_node(heap, node, ret);
}

bool mf_pypy_blocks_start_in(const struct mf_pypy_blocks *blocks, struct mf_pypy_heap *heap, struct mf_span span)
{
	struct node node;
	return search(blocks, heap, span.end - 1, &node) && node.span.start >= span.start;
}

static void free_block(struct mf_pypy_block *block)
{
	MF_EACH(guard, &block->guards)
		free(guard->resume);
	mf_map_free(&block->delegations, free);
	mf_vec_free(&block->guards);
	mf_vec_free(&block->detours);
	mf_vec_free(&block->scopes);
}

// A freed block's memory goes to the next block, and so may its node's memory. Code ids are never reused, so the
// scopes tell the blocks apart.
static bool is_current(const struct mf_pypy_block *block, struct mf_pypy_heap heap)
{
	struct node node;
	return read_node(&heap, block->node, &node) && node.span.start == block->span.start &&
	       node.span.end == block->span.end && node.scope_count == block->scopes.count &&
	       mf_snapshot_equals(heap.memory, node.scopes, block->scopes.items,
				  block->scopes.count * sizeof *block->scopes.items);
}

static bool load(struct mf_pypy_heap *heap, const struct node *node, struct mf_pypy_block *ret)
{
	*ret = (struct mf_pypy_block){ .span = node->span, .node = node->address };
	if (mf_vec_reserve(&ret->scopes, node->scope_count) &&
	    mf_snapshot_read(heap->memory, node->scopes, ret->scopes.items,
			     node->scope_count * sizeof *ret->scopes.items) &&
	    mf_pypy_survey_block(ret, heap->memory->target)) {
		ret->scopes.count = node->scope_count;
		return true;
	}
	free_block(ret);
	return false;
}

// The new block replaces the known blocks that it overlaps.
static struct mf_pypy_block *insert(struct mf_pypy_blocks *blocks, struct mf_pypy_block *block)
{
	if (!mf_vec_reserve(&blocks->known, blocks->known.count + 1)) {
		free_block(block);
		return NULL;
	}
	struct mf_pypy_block *all = blocks->known.items;
	size_t end = mf_span_rank(all, blocks->known.count, sizeof *all, block->span.end - 1);
	size_t first = end;
	while (first > 0 && mf_spans_overlap(all[first - 1].span, block->span))
		free_block(&all[--first]);
	memmove(all + first + 1, all + end, (blocks->known.count - end) * sizeof *all);
	blocks->known.count += 1 - (end - first);
	all[first] = *block;
	return &all[first];
}

struct mf_pypy_block *mf_pypy_blocks_find(struct mf_pypy_blocks *blocks, struct mf_pypy_heap *heap, uint64_t address)
{
	struct mf_pypy_block *known = mf_span_find(&blocks->known, address);
	if (known && is_current(known, *heap))
		return known;
	struct node node;
	struct mf_pypy_block block;
	if (!search(blocks, heap, address, &node) || !mf_span_holds(node.span, address))
		return NULL;
	known = load(heap, &node, &block) ? insert(blocks, &block) : NULL;
	heap->failed |= !known;
	return known;
}

void mf_pypy_blocks_forget(struct mf_pypy_blocks *blocks)
{
	MF_EACH(block, &blocks->known)
		free_block(block);
	mf_vec_free(&blocks->known);
}
