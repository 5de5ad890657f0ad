// cfi.h: an index from addresses to the entries (FDEs) of a call frame table. libunwind interprets the entries.
#pragma once

#include "base/cursor.h"
#include "base/span.h"
#include "elf/image.h"

struct mf_fde {
	struct mf_span span; // the code that it describes
	uint64_t offset;     // in the table
};

// A zeroed table is empty.
struct mf_cfi {
	const unsigned char *bytes; // in the form of .eh_frame
	size_t size;
	uint64_t address; // where the table is loaded; 0 if it is not, and its pointers are absolute
	void *own_bytes;
	MF_VEC(struct mf_fde) fdes; // by address
};

// The table lives no longer than its image. Indexing stops at damage, and keeps what came before.
void mf_cfi_load_eh_frame(struct mf_cfi *cfi, const struct mf_image *image);
void mf_cfi_load_debug_frame(struct mf_cfi *cfi, const struct mf_image *image);
// For a table that was copied from `address` in the target. Takes over `bytes`. Unless `offsets` is NULL, only the FDEs
// at those offsets are indexed: other data may lie between them.
void mf_cfi_adopt(struct mf_cfi *cfi, void *bytes, size_t size, uint64_t address, const uint64_t *offsets,
		  size_t count);
void mf_cfi_free(struct mf_cfi *cfi);

#define MF_POINTER_BASE_MASK 0x70 // of a DW_EH_PE encoding

// The number as it stands, without its base.
uint64_t mf_cfi_read_pointer(struct mf_cursor *cursor, unsigned encoding);
