// loads.h: groups the mappings by file. A load is a run of mappings of one file, as a dynamic linker makes them.
// This goes by the list of mappings alone, since reading a page of the target's would add to its resident memory.
#pragma once

#include "target/mappings.h"

struct mf_load {
	struct mf_mapping *first, *end; // other memory can lie between the file's own mappings
	bool is_program;		// laid out as a program or library is, and not just mapped
};

// Steps through the loads. Start with a zeroed `load`.
bool mf_next_load(const struct mf_mappings *mappings, struct mf_load *load);

static inline bool mf_load_owns(const struct mf_load *load, const struct mf_mapping *mapping)
{
	return mapping->inode == load->first->inode && mapping->device == load->first->device;
}

// Executable memory with no lasting file behind it. Huge pages and shared memory show as deleted files.
static inline bool mf_is_fileless_code(const struct mf_mapping *mapping)
{
	return mapping->executable && (!mapping->inode || mapping->deleted);
}
