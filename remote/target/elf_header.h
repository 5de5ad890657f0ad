// elf_header.h: the first page of an ELF file. A core keeps it for each file that was mapped, to tell which it was.
#pragma once

#include "base/util.h"

#include <elf.h>

#define MF_MAX_BUILD_ID_SIZE 64

struct mf_elf_header {
	_Alignas(Elf64_Ehdr) unsigned char bytes[MF_PAGE_SIZE];
	size_t size;
	bool is_elf;				     // of 64 bits
	char build_id[2 * MF_MAX_BUILD_ID_SIZE + 1]; // in hexadecimal; "" if the page has none
};

// Fills in the rest from `bytes` and `size`.
void mf_elf_header_parse(struct mf_elf_header *header);
// `fd` may be -1.
void mf_elf_header_from_file(struct mf_elf_header *header, int fd);
// Whether a mapping of that stretch of the file is there for its code.
bool mf_elf_header_has_code_in(const struct mf_elf_header *header, uint64_t offset, uint64_t size);
