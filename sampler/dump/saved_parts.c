#include "dump/saved_parts.h"

#include <stdalign.h>
#include <string.h>

// Small, since thousands of dumps may be kept at once.
#define BLOCK_SIZE 4096
#define MAX_SIZE_IN_SHARED_BLOCK (BLOCK_SIZE / 8)

static char *add_block(struct saved_parts *parts, size_t size)
{
	char *block = alloc_zeroed(1, size);
	list_push(&parts->blocks, block);
	return block;
}

void *saved_parts_allocate(struct saved_parts *parts, size_t size)
{
	size = roundup(MAX(size, 1), alignof(uint64_t));
	if (size > MAX_SIZE_IN_SHARED_BLOCK)
		return add_block(parts, size);
	if (size > parts->spare_size) {
		parts->spare = add_block(parts, BLOCK_SIZE);
		parts->spare_size = BLOCK_SIZE;
	}
	parts->spare_size -= size;
	return parts->spare + parts->spare_size;
}

static int compare_lines(const void *left, const void *right)
{
	const struct saved_line *a = left;
	const struct saved_line *b = right;
	return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->file, b->file);
}

void saved_parts_sort_lines(struct saved_parts *parts)
{
	list_sort(&parts->lines, compare_lines);
}

const char *saved_parts_line(const struct saved_parts *parts, const char *file, int line)
{
	if (!parts->lines.count)
		return NULL;
	const struct saved_line wanted = { .file = file, .line = line };
	const struct saved_line *found =
		bsearch(&wanted, parts->lines.items, parts->lines.count, sizeof wanted, compare_lines);
	return found ? found->text : NULL;
}

void saved_parts_free(struct saved_parts *parts)
{
	if (!parts)
		return;
	EACH(block, &parts->blocks)
		free(*block);
	list_free(&parts->blocks);
	list_free(&parts->sites);
	list_free(&parts->lines);
	free(parts);
}
