#include "target/elf_header.h"

#include "target/files.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_SEGMENTS 256 // programs have about 15, and a damaged header can claim 65535

struct mf_build_id mf_build_id_spell(const void *bytes, ssize_t size)
{
	struct mf_build_id id = { "" };
	for (ssize_t i = 0; i < size && size <= MF_MAX_BUILD_ID_SIZE; i++)
		snprintf(id.text + 2 * i, sizeof "ff", "%02x", ((const unsigned char *)bytes)[i]);
	return id;
}

struct mf_build_id mf_build_id_of(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = 0;
	if (elf)
		MF_ALLOCATING((size = dwelf_elf_gnu_build_id(elf, &bytes)) > 0);
	return mf_build_id_spell(bytes, size);
}

void mf_elf_header_parse(struct mf_elf_header *header)
{
	header->build_id.text[0] = '\0';
	header->is_elf = header->size >= sizeof(Elf64_Ehdr) && memcmp(header->bytes, ELFMAG, SELFMAG) == 0 &&
			 header->bytes[EI_CLASS] == ELFCLASS64;
	if (!header->is_elf)
		return;
	// The section headers lie beyond the page. Without them libdw goes by the program headers.
	struct mf_elf_header copy = *header;
	Elf64_Ehdr *file = (Elf64_Ehdr *)copy.bytes;
	file->e_shoff = file->e_shnum = file->e_shstrndx = 0;
	elf_version(EV_CURRENT);
	Elf *elf = MF_ALLOCATING(elf_memory((char *)copy.bytes, copy.size));
	header->build_id = mf_build_id_of(elf);
	elf_end(elf);
}

void mf_elf_header_from_file(struct mf_elf_header *header, int fd)
{
	header->size = mf_read_file_at(fd, header->bytes, sizeof header->bytes, 0);
	mf_elf_header_parse(header);
}

bool mf_elf_header_lacks_segments(const struct mf_elf_header *header)
{
	const Elf64_Ehdr *file = (const Elf64_Ehdr *)header->bytes;
	return header->is_elf &&
	       (file->e_phoff > header->size || file->e_phnum * sizeof(Elf64_Phdr) > header->size - file->e_phoff);
}

bool mf_elf_header_segment(const struct mf_elf_header *header, int fd, size_t index, Elf64_Phdr *ret)
{
	const Elf64_Ehdr *file = (const Elf64_Ehdr *)header->bytes;
	if (!header->is_elf || index >= MF_MIN(file->e_phnum, MAX_SEGMENTS))
		return false;
	uint64_t offset = file->e_phoff + index * sizeof *ret;
	if (offset > header->size - sizeof *ret)
		return pread(fd, ret, sizeof *ret, (off_t)offset) == sizeof *ret;
	memcpy(ret, header->bytes + offset, sizeof *ret);
	return true;
}

bool mf_elf_header_has_code_in(const struct mf_elf_header *header, int fd, struct mf_span mapped, uint64_t page_size)
{
	Elf64_Phdr segment;
	for (size_t i = 0; mf_elf_header_segment(header, fd, i, &segment); i++)
		// The mapping of a neighbouring segment may share this segment's first or last page, but mostly
		// reaches outside the segment.
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    mapped.start >= (segment.p_offset & -page_size) &&
		    mapped.end <= ((segment.p_offset + segment.p_filesz + page_size - 1) & -page_size))
			return true;
	return false;
}

struct mf_span mf_elf_header_changing_part(const struct mf_elf_header *header, int fd)
{
	Elf64_Phdr segment;
	struct mf_span dynamic = { 0 };
	bool is_writable = false;
	for (size_t i = 0; mf_elf_header_segment(header, fd, i, &segment); i++) {
		is_writable |= segment.p_type == PT_LOAD && !segment.p_offset && segment.p_flags & PF_W;
		if (segment.p_type == PT_DYNAMIC && segment.p_offset < header->size)
			dynamic = (struct mf_span){ segment.p_offset,
						    segment.p_offset +
							    MF_MIN(segment.p_filesz, header->size - segment.p_offset) };
	}
	return is_writable ? dynamic : (struct mf_span){ 0 };
}

bool mf_elf_header_is_mapped_as(const struct mf_elf_header *on_disk, int fd, const struct mf_elf_header *mapped)
{
	struct mf_span skipped = mf_elf_header_changing_part(on_disk, fd);
	return on_disk->size && mapped->size >= on_disk->size &&
	       memcmp(on_disk->bytes, mapped->bytes, skipped.start) == 0 &&
	       memcmp(on_disk->bytes + skipped.end, mapped->bytes + skipped.end, on_disk->size - skipped.end) == 0;
}
