#include "target/mappings.h"

#include "base/map.h"
#include "base/util.h"
#include "target/files.h"

#include <sys/sysmacros.h>

#define ESCAPED_NEWLINE "\\012"
#define PERMISSIONS_LENGTH 4 // "r-xp"
#define WRITE_COLUMN 1
#define EXECUTE_COLUMN 2
#define SHARE_COLUMN 3
// The kernel keeps at least this much free under the main stack, whatever the stack's limit is.
#define MAIN_STACK_ROOM (128 * MF_MIB)

// Reads a number and the one character that must follow it.
static bool consume_number(char **text, int base, char separator, uint64_t *ret)
{
	char *end;
	*ret = strtoull(*text, &end, base);
	if (end == *text || *end != separator)
		return false;
	*text = end + 1;
	return true;
}

static void set_path(struct mf_mapping *mapping, char *path)
{
	for (char *escape; (escape = strstr(path, ESCAPED_NEWLINE));) {
		const char *rest = escape + strlen(ESCAPED_NEWLINE);
		*escape = '\n';
		memmove(escape + 1, rest, strlen(rest) + 1);
	}
	size_t length = strlen(path);
	size_t suffix = strlen(MF_DELETED_SUFFIX);
	mapping->deleted = length > suffix && strcmp(path + length - suffix, MF_DELETED_SUFFIX) == 0;
	if (mapping->deleted)
		path[length - suffix] = '\0';
	mapping->path = path;
}

static bool parse_line(char *line, struct mf_mapping *ret)
{
	uint64_t major;
	uint64_t minor;
	if (!consume_number(&line, 16, '-', &ret->span.start) || !consume_number(&line, 16, ' ', &ret->span.end) ||
	    strcspn(line, " ") != PERMISSIONS_LENGTH)
		return false;
	ret->has_unknown_rights = line[0] == '?';
	ret->writable = line[WRITE_COLUMN] == 'w';
	ret->executable = line[EXECUTE_COLUMN] == 'x';
	ret->shared = line[SHARE_COLUMN] == 's';
	line += PERMISSIONS_LENGTH;
	if (!consume_number(&line, 16, ' ', &ret->offset) || !consume_number(&line, 16, ':', &major) ||
	    !consume_number(&line, 16, ' ', &minor))
		return false;
	ret->device = makedev((unsigned)major, (unsigned)minor);
	ret->inode = strtoull(line, &line, 10);
	set_path(ret, line + strspn(line, " "));
	return ret->span.start < ret->span.end;
}

bool mf_mappings_parse(char *text, struct mf_mappings *ret)
{
	*ret = (struct mf_mappings){ .text = text };
	for (char *line; (line = strsep(&text, "\n"));) {
		struct mf_mapping mapping = { 0 };
		if (parse_line(line, &mapping) && !mf_vec_push(&ret->list, mapping)) {
			mf_mappings_free(ret);
			return false;
		}
	}
	return true;
}

void mf_mappings_free(struct mf_mappings *mappings)
{
	mf_vec_free(&mappings->list);
	free(mappings->text);
	mappings->text = NULL;
}

const struct mf_mapping *mf_mappings_find(const struct mf_mappings *mappings, uint64_t address)
{
	return mf_span_find(&mappings->list, address);
}

bool mf_mappings_hold_code(const struct mf_mappings *mappings, uint64_t address)
{
	const struct mf_mapping *mapping = mf_mappings_find(mappings, address);
	return mapping && mapping->executable;
}

uint64_t mf_mappings_page_size(const struct mf_mappings *mappings)
{
	uint64_t bounds = MF_LARGEST_PAGE;
	for (size_t i = 0; i < mappings->list.count && !(bounds & MF_PAGE_SIZE); i++)
		bounds |= mappings->list.items[i].span.start | mappings->list.items[i].span.end;
	bounds &= -MF_PAGE_SIZE;
	return bounds & -bounds;
}

static uint64_t hash_code_spans(const struct mf_mappings *mappings)
{
	uint64_t sum = 0;
	MF_EACH(mapping, &mappings->list)
		sum += mapping->executable ? mf_hash_bytes(&mapping->span, sizeof mapping->span) : 0;
	return sum;
}

bool mf_mappings_have_same_code(const struct mf_mappings *a, const struct mf_mappings *b)
{
	return hash_code_spans(a) == hash_code_spans(b);
}

struct mf_span mf_mappings_stack(const struct mf_mappings *mappings, uint64_t address, bool *is_main)
{
	const struct mf_mapping *all = mappings->list.items;
	size_t index = mf_span_rank(all, mappings->list.count, sizeof *all, address);
	if (index > 0 && address < all[index - 1].span.end)
		index--;
	*is_main = false;
	if (index == mappings->list.count)
		return (struct mf_span){ 0 };

	struct mf_span span = all[index].span;
	bool main_stack = strcmp(all[index].path, "[stack]") == 0;
	if (main_stack) {
		uint64_t floor = index > 0 ? all[index - 1].span.end : 0;
		span.start -= MF_MIN(span.start - floor, MAIN_STACK_ROOM);
	}
	if (!mf_span_holds(span, address))
		return (struct mf_span){ 0 };
	*is_main = main_stack;
	return span;
}
