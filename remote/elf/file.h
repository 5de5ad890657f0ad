// file.h: an ELF file that the target has mapped, and all that we can learn of it.
// Each part is read when it is first asked for. Addresses here are the file's own, without load bias.
#pragma once

#include "base/notices.h"
#include "base/util.h"
#include "elf/cfi.h"
#include "elf/lines.h"
#include "elf/shares.h"
#include "elf/symbols.h"
#include "target/target.h"

#define MF_HASHED_HEADER_SIZE (2 * MF_KIB) // see header_hash.h

// Where and how files are learned. The files of one process share these settings.
struct mf_debug_search {
	struct mf_shares *shares;    // NULL unless the handle has a cache
	bool in_haste;		     // the process is being sampled, and the next tick is soon due
	bool has_given_up_downloads; // a server that has failed once would cost a timeout for each file
};

enum mf_file_part {
	MF_PART_EH_FRAME,
	MF_PART_DEBUG_FRAME,
	MF_PART_FUNCTIONS,
	MF_PART_FUNCTIONS_WITH_DEBUG,
	MF_PART_SEARCH,
	MF_PART_DIGEST,
	MF_PART_NOTES,
	MF_FILE_PARTS,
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
	bool lacks_sought;     // see mf_file_surely_lacks
	struct mf_image image, debug, supplementary;
	const struct mf_image *symbols_source, *debug_frame_source; // `image` or `debug`, once that is known
	struct mf_share *shares[MF_FILE_PARTS];
	struct mf_lines lines;
	Dwarf *supplementary_dwarf;
	struct {
		bool image, debug, lines, names, sought;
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

// The file's own image if it has the section, else that of its debug file, which may be closed.
const struct mf_image *mf_file_image_with(struct mf_file *file, const char *section);

// What the following give lasts as long as the file. Handles that use one cache work it out once between them.

// `table` may be NULL.
const struct mf_fde *mf_file_find_fde(struct mf_file *file, uint64_t address, const struct mf_cfi **table);
const struct mf_symbol *mf_file_find_function(struct mf_file *file, uint64_t address);
// Reads every function's name, which in a large C++ library takes 100 MB.
const struct mf_symbols *mf_file_symbols(struct mf_file *file);
// Gives how many symbols of the file itself have that name. Each new name costs a pass over all the names.
size_t mf_file_find_symbols(struct mf_file *file, const char *name, const GElf_Sym **ret);
// Makes one such pass do for all of `names`, which ends in NULL.
void mf_file_seek_symbols(struct mf_file *file, const char *const *names);
// True if the file is not yet open, has its full table of symbols, and defines none of `names`, which must be the same
// in every call. The file stays closed: an open one takes 10 kB and a descriptor, and a process may have hundreds.
bool mf_file_surely_lacks(struct mf_file *file, const struct mf_mapping *mapping, const char *const *names);
// What a higher layer works out from the file's contents alone. `make` runs once, and gives NULL or one block of
// memory, which the file frees. It may call the functions above.
const void *mf_file_digest(struct mf_file *file, void *(*make)(struct mf_file *file, void *arg), void *arg);
// Likewise for one address: the unwinder keeps its rules here. NULL if the address has no note.
const void *mf_file_note(struct mf_file *file, uint64_t address);
// Gives the copy that is kept, which may be another handle's. NULL when memory runs out.
const void *mf_file_add_note(struct mf_file *file, uint64_t address, const void *note, size_t size);

// These two may use the network or read a whole debug file, and so are for naming alone: never while a thread is held.
void mf_file_prepare_names(struct mf_file *file);
struct mf_lines *mf_file_lines(struct mf_file *file);
// The same without the network. NULL if the file has no debug information at hand.
struct mf_lines *mf_file_local_lines(struct mf_file *file);
