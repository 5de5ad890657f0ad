// frame_index.h: finds the FDE for an address in a file's .eh_frame. The linker's sorted table in .eh_frame_hdr is
// searched in place, so that only a few pages are read. Without a sound table, the whole section is read and indexed.
#pragma once

#include "base/map.h"
#include "elf/cfi.h"

// Starts as zeros.
struct mf_frame_index {
	bool was_opened, has_table, has_whole;
	size_t table_section, frames_section;
	size_t count; // of functions
	struct mf_map table_pages, frames_pages;
	struct mf_map excerpts; // by place in the table: an mf_cfi with that FDE alone
	struct mf_cfi whole;
};

// Every `image` must be of the same file. The results last until the index is cleared, and never change.
const struct mf_fde *mf_frame_index_find(struct mf_frame_index *index, const struct mf_image *image, uint64_t address,
					 const struct mf_cfi **table);
void mf_frame_index_clear(struct mf_frame_index *index);
