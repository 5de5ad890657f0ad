// modules.h: which file's code is where in the target. A module is one executable mapping of a
// file, so a file with several code segments, or one that is loaded twice, has several.
#pragma once

#include "elf/file.h"

// Lives as long as its set, also after it is unmapped: earlier samples still refer to it.
struct mf_module {
	struct mf_mapping mapping;
	struct mf_file *file;
	uint64_t bias; // a target address less the file's own; set by mf_module_load
	bool mapped;
	bool tried, loaded;
	bool was_missed;     // it was away when it should be loaded, so a walk may have done without it
	bool has_no_runtime; // so that it is searched only once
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

// Lists the target's mappings anew. Sets `code_removed` if what was known of an address may now be wrong.
struct mf_error *mf_modules_refresh(struct mf_modules *modules, bool *code_removed);
void mf_modules_free(struct mf_modules *modules);
struct mf_module *mf_modules_find(const struct mf_modules *modules, uint64_t address);
// The program itself, or NULL.
struct mf_module *mf_modules_main(const struct mf_modules *modules);
// Whether `address` is in the few instructions where the program, or its dynamic linker, starts.
bool mf_modules_is_entry_code(const struct mf_modules *modules, uint64_t address);

// Opens the file and works out the bias. False if it is no ELF file, or cannot be read.
bool mf_module_load(struct mf_module *module);
// Whether the module could not be loaded when it was wanted, now or since the last call, because it had been unmapped.
bool mf_module_was_missed(struct mf_module *module);
// The extent of the function at `address`, by its unwind information, in target addresses. Empty if unknown.
struct mf_span mf_module_function_span(struct mf_module *module, uint64_t address);
// Where a symbol is in the target. Empty at 0 if the module does not define it.
struct mf_span mf_module_symbol(struct mf_module *module, const char *name);
