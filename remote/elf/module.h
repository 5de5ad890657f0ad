// module.h: a module is one executable mapping of a file, so a file with several code segments, or one that is loaded
// twice, has several.
#pragma once

#include "elf/file.h"

// Lives as long as its set, also after it is unmapped: earlier samples still refer to it.
struct mf_module {
	struct mf_mapping mapping;
	struct mf_file *file;
	uint64_t bias; // a target address less the file's own; set by mf_module_load
	bool mapped;
	bool tried, loaded;
	bool was_missed; // it was away when it should be loaded, so a walk may have done without it
	// For marks.h.
	uint64_t file_start; // where that is mapped in a running target, or 0
	uint64_t header;     // the same, or 0 if it has no header_hash
	uint64_t header_hash, hash_before_listing;
	unsigned listings_outlasted; // by that one, in a row
};

struct mf_mapped_module {
	struct mf_span span;
	struct mf_module *module;
};

struct mf_modules {
	struct mf_target *target;
	struct mf_notices *notices;
	MF_VEC(struct mf_mapped_module) mapped; // by address
	MF_VEC(struct mf_module *) all;
	MF_VEC(struct mf_file *) files;
	unsigned code_generation; // rises when executable memory comes or goes
	struct mf_debug_search debug_search;
};
