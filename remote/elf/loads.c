#include "elf/loads.h"

// So that a long row of such mappings is not searched anew from each of them.
#define MAX_DELETED_FILES_BETWEEN 16
// Several segments can start in a file's first page, but not this many.
#define MAX_MAPPINGS_OF_START 64
#define MAX_SEGMENTS 64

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
	bool has_several_rights = false;
	size_t starts = 0;
	size_t count = 0;
	for (size_t between = 0; next < end; next++) {
		if (mf_load_owns(load, next)) {
			load->end = next + 1;
			has_data |= next->writable && !next->executable && !next->shared;
			has_several_rights |= !next->shared && (next->writable != load->first->writable ||
								next->executable != load->first->executable);
			count++;
			starts += !next->offset;
		} else if (next->inode && (!mf_is_fileless_code(next) || ++between > MAX_DELETED_FILES_BETWEEN)) {
			break;
		}
	}
	// A program's data may be executable too (READ_IMPLIES_EXEC), or have been moved to huge pages.
	load->is_program =
		(has_data || (has_several_rights && count <= MAX_SEGMENTS)) && starts <= MAX_MAPPINGS_OF_START;
	return true;
}
