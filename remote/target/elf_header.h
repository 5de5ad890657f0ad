// elf_header.h: the first page of an ELF file. A core keeps this page of each mapped file, to identify the file.
#pragma once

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
// Whether a mapping of that stretch of the file was made for a segment of code.
bool mf_elf_header_has_code_in(const struct mf_elf_header *header, uint64_t offset, uint64_t size);
