// module.h: a module is one executable mapping of a file, so a file with several code segments, or one that is loaded
// twice, has several.
#pragma once

#include "base/map.h"
#include "elf/file.h"

// A module lives as long as its mf_modules, even once unmapped: earlier samples still refer to it.
struct mf_module {
	struct mf_mapping mapping;
	struct mf_file *file;
	uint64_t bias; // a target address less the file's own; set by mf_module_load
	bool mapped;
	bool tried, loaded;
	bool was_missed; // was unmapped when we tried to load it, so a walk may have done without it
	// For header_hash.h.
	uint64_t file_start; // where the file's start is mapped in a running target, or 0
	uint64_t header;     // `file_start`, or 0 if the module has no header hash
	bool header_is_due;  // the header has not been read since the module was mapped
	uint64_t header_hash, hash_before_listing;
	unsigned listings_outlasted; // how many listings in a row `hash_before_listing` has outlasted
	// For instant/libraries.h.
	uint64_t met_at;	       // when it was first checked on a stack without its header, or 0
	bool kernel_has_copied_header; // in some copy that we have checked
};

struct mf_mapped_module {
	struct mf_span span;
	struct mf_module *module;
};

struct mf_module_list {
	struct mf_mapped_module *items;
	size_t count, capacity;
};

struct mf_modules {
	struct mf_target *target;
	struct mf_notices *notices;
	// Both by address. A stray is code of a file that is mapped without data, and so holds no runtime and no list
	// of generated code. There can be any number, and nothing of a stray is read until it is on a stack.
	struct mf_module_list mapped, strays;
	MF_VEC(struct mf_module *) all;
	MF_VEC(struct mf_file *) files;
	struct mf_map modules_by_place, files_by_inode; // a key that is taken moves on to the next
	uint64_t loaded_entry_point; // of a program that was started through its dynamic linker, else 0
	unsigned code_generation;    // rises when executable memory comes or goes
	struct mf_debug_search debug_search;
};
