// image.h: one open ELF file. The file is read with pread and never mapped, so that a file cut short while we use it
// gives an error and not SIGBUS.
#pragma once

#include "base/alloc.h"

#include <gelf.h>
#include <stdbool.h>

// Files with equal identities have the same contents. All zeros for an image in memory.
struct mf_file_identity {
	uint64_t device, inode, size;
	uint64_t changed_at; // by the inode, which no program can set back
	uint64_t start_hash; // since that time is coarse, and the inode's number may be used again within it
};

// A zeroed image is closed, and has no sections.
struct mf_image {
	Elf *elf;
	int fd;				  // unless the image is in `bytes`
	void *bytes;			  // for an image in memory
	struct mf_file_identity identity; // when it was opened
};

// These take over their argument, also when they fail. A negative descriptor fails.
bool mf_image_open_fd(struct mf_image *image, int fd);
bool mf_image_open_bytes(struct mf_image *image, void *bytes, size_t size);
void mf_image_close(struct mf_image *image);
// Only the sections that have been read stay readable.
void mf_image_close_descriptor(struct mf_image *image);
// Whether the file now starts with other bytes than when it was opened.
bool mf_image_was_written_over(const struct mf_image *image);

// NULL unless the section is there and has contents.
Elf_Scn *mf_image_section(const struct mf_image *image, const char *name, GElf_Shdr *header);
// The section's contents, decompressed; NULL if it is missing or has none.
Elf_Data *mf_image_section_data(const struct mf_image *image, const char *name, GElf_Shdr *header);
// The same for a section that has been found. `header` is that section's.
Elf_Data *mf_image_data(Elf_Scn *section, const GElf_Shdr *header);
// The lowest address of an executable section, or 0.
GElf_Addr mf_image_code_start(const struct mf_image *image);
// False for an image without sections.
bool mf_image_has_soname(const struct mf_image *image);
// Steps through the PT_LOAD headers. Start with *index = 0.
bool mf_image_next_segment(const struct mf_image *image, size_t *index, GElf_Phdr *ret);

// Visits the defined symbols of .dynsym and .symtab until `visit` gives false. The tables then stay in memory, so this
// is for small images.
void mf_image_each_symbol(const struct mf_image *image, bool (*visit)(const GElf_Sym *, const char *name, void *arg),
			  void *arg);
