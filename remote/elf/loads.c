#include "elf/loads.h"

// So that a long row of such mappings is not searched anew from each of them.
#define MAX_DELETED_FILES_BETWEEN 16
// Several segments can start in a file's first page, but not this many.
#define MAX_MAPPINGS_OF_START 64

bool mf_next_load(const struct mf_mappings *mappings, struct mf_load *load)
{
	if (!mappings->list.count)
		return false;
	struct mf_mapping *end = mappings->list.items + mappings->list.count;
	struct mf_mapping *next = load->end ? load->end : mappings->list.items;
	while (next < end && !next->inode)
		next++;
	if (next == end)
		return false;
	load->first = next;
	bool has_data = false;
	size_t starts = 0;
	for (size_t between = 0; next < end; next++) {
		if (mf_load_owns(load, next)) {
			load->end = next + 1;
			has_data |= next->writable && !next->executable && !next->shared;
			starts += !next->offset;
		} else if (next->inode && (!mf_is_fileless_code(next) || ++between > MAX_DELETED_FILES_BETWEEN)) {
			break;
		}
	}
	load->is_program = has_data && starts <= MAX_MAPPINGS_OF_START;
	return true;
}
