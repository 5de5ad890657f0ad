// file.h: an ELF file that the target has mapped, and all that we can learn of it.
// Each part is read when it is first asked for. Addresses here are the file's own, without load bias.
#pragma once

#include "base/notices.h"
#include "base/util.h"
#include "elf/cfi.h"
#include "elf/lines.h"
#include "elf/symbols.h"
#include "target/target.h"

#define MF_HASHED_HEADER_SIZE (2 * MF_KIB) // see header_hash.h

// How debug files are looked for. The files of one process share these settings.
struct mf_debug_search {
	bool in_haste;		     // the process is being sampled, and the next tick is soon due
	bool has_given_up_downloads; // a server that has failed once would cost a timeout for each file
};

struct mf_file {
	struct mf_target *target;
	struct mf_notices *notices;
	struct mf_debug_search *search;
	uint64_t device, inode;
	char *path;
	const char *name;     // the last part of the path
	char *build_id;	      // in hexadecimal, once the file is open; NULL if it has none
	uint64_t header_hash; // set once the file is open from disk, unless loading changes its start; else 0

	bool is_rebuilt;       // from the target's memory, so we do not hold the file open
	bool debug_may_remain; // the debug file was looked for in haste, and may have been passed over
	struct mf_image image, debug, embedded_debug, supplementary;
	struct mf_cfi eh_frame, debug_frame;
	struct mf_symbols symbols;
	struct mf_lines lines;
	Dwarf *supplementary_dwarf;
	void *digest;
	struct {
		bool image, debug, eh_frame, debug_frame, symbols, lines, names, digest;
	} tried;
};

static inline bool mf_file_is_mapped_by(const struct mf_file *file, const struct mf_mapping *mapping)
{
	return mapping->inode == file->inode && mapping->device == file->device;
}

// musl's is its C library, whose file has no version in its name.
static inline bool mf_file_is_dynamic_linker(const struct mf_file *file)
{
	return mf_starts_with(file->name, "ld-") || strcmp(file->name, "libc.so") == 0;
}

// Opens nothing yet. NULL when memory runs out.
struct mf_file *mf_file_create(struct mf_target *target, struct mf_notices *notices, struct mf_debug_search *search,
			       const struct mf_mapping *mapping);
void mf_file_destroy(struct mf_file *file);
// Needs the file to be mapped still. Afterwards everything else works, also once the target has ended.
// `header` is where the file's start is mapped, or 0.
bool mf_file_open(struct mf_file *file, const struct mf_mapping *mapping, uint64_t header);
// Only right after the first mf_file_open.
void mf_file_undo_open(struct mf_file *file);

// `table` may be NULL.
const struct mf_fde *mf_file_find_fde(struct mf_file *file, uint64_t address, const struct mf_cfi **table);
const struct mf_symbols *mf_file_symbols(struct mf_file *file);
const struct mf_symbol *mf_file_find_function(struct mf_file *file, uint64_t address);
// What a higher layer works out from the file's contents alone. `make` runs once, and gives NULL or one block of memory,
// which the file frees. It may call mf_file_find_fde and mf_file_find_function.
const void *mf_file_digest(struct mf_file *file, void *(*make)(struct mf_file *file, void *arg), void *arg);
// These two may use the network or read a whole debug file, and so are for naming alone: never while a thread is held.
void mf_file_prepare_names(struct mf_file *file);
struct mf_lines *mf_file_lines(struct mf_file *file);
