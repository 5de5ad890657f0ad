// elf_header.h: the first page of an ELF file. A core keeps this page of each mapped file, to identify the file.
#pragma once

#include "base/span.h"
#include "base/util.h"

#include <libelf.h>

#define MF_MAX_BUILD_ID_SIZE 64

// In hexadecimal; "" for none.
struct mf_build_id {
	char text[2 * MF_MAX_BUILD_ID_SIZE + 1];
};

struct mf_build_id mf_build_id_spell(const void *bytes, ssize_t size);
// `elf` may be NULL.
struct mf_build_id mf_build_id_of(Elf *elf);

struct mf_elf_header {
	_Alignas(Elf64_Ehdr) unsigned char bytes[MF_PAGE_SIZE];
	size_t size;
	bool is_elf; // of 64 bits
	struct mf_build_id build_id;
};

// Fills in the rest from `bytes` and `size`.
void mf_elf_header_parse(struct mf_elf_header *header);
// `fd` may be -1.
void mf_elf_header_from_file(struct mf_elf_header *header, int fd);
// Whether the program headers lie beyond the page, as they do after BOLT. The functions below then read them from `fd`,
// which may be -1.
bool mf_elf_header_lacks_segments(const struct mf_elf_header *header);
// False after the last program header.
bool mf_elf_header_segment(const struct mf_elf_header *header, int fd, size_t index, Elf64_Phdr *ret);
// Whether a mapping of that stretch of the file was made for a segment of code.
bool mf_elf_header_has_code_in(const struct mf_elf_header *header, int fd, struct mf_span mapped, uint64_t page_size);

// The part of the page that the dynamic linker writes to: .dynamic, which patchelf moves there. Mostly empty.
struct mf_span mf_elf_header_changing_part(const struct mf_elf_header *header, int fd);
// Whether a mapped page holds the bytes of a file's page, but for that part.
bool mf_elf_header_is_mapped_as(const struct mf_elf_header *on_disk, int fd, const struct mf_elf_header *mapped);
