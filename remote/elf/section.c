#include "elf/section.h"

#include "base/util.h"

#include <unistd.h>

// A sparse file can claim any size.
#define MAX_SECTION_SIZE (2048 * MF_MIB)
#define USUAL_STRING_SIZE 256
#define MAX_STRING_SIZE (4 * MF_MIB)
#define SYMBOLS_AT_ONCE 1024

bool mf_section_open(struct mf_section *section, const struct mf_image *image, size_t index)
{
	*section = (struct mf_section){ 0 };
	GElf_Shdr header;
	Elf_Scn *found = image->elf && index != SHN_UNDEF ? elf_getscn(image->elf, index) : NULL;
	if (!found || !MF_ALLOCATING(gelf_getshdr(found, &header)) || header.sh_type == SHT_NOBITS)
		return false;
	const Elf_Data *data = NULL;
	if (image->bytes || header.sh_flags & SHF_COMPRESSED) {
		if (!(data = mf_image_data(found, &header)))
			return false;
		header.sh_size = data->d_size;
	} else if (header.sh_size > MF_MIN(image->identity.size, MAX_SECTION_SIZE) ||
		   header.sh_offset > image->identity.size - header.sh_size) {
		return false;
	}
	*section = (struct mf_section){ header, image->fd, data ? data->d_buf : NULL };
	return true;
}

size_t mf_section_read(const struct mf_section *section, uint64_t offset, void *buffer, size_t size)
{
	if (offset >= section->header.sh_size)
		return 0;
	size = MF_MIN(size, section->header.sh_size - offset);
	if (section->bytes) {
		memcpy(buffer, section->bytes + offset, size);
		return size;
	}
	ssize_t done =
		TEMP_FAILURE_RETRY(pread(section->fd, buffer, size, (off_t)(section->header.sh_offset + offset)));
	return (size_t)MF_MAX(done, 0);
}

void *mf_section_copy(const struct mf_section *section)
{
	void *copy = mf_calloc(section->header.sh_size + 1, 1);
	if (copy)
		mf_section_read(section, 0, copy, section->header.sh_size);
	return copy;
}

char *mf_section_string(const struct mf_section *section, uint64_t offset)
{
	for (size_t size = USUAL_STRING_SIZE; size <= MAX_STRING_SIZE; size *= 2) {
		char *text = mf_malloc(size);
		size_t done = text ? mf_section_read(section, offset, text, size) : 0;
		if (done && memchr(text, '\0', done))
			return text;
		free(text);
		if (done < size)
			break;
	}
	return NULL;
}

bool mf_next_symbol_table(const struct mf_image *image, struct mf_symbol_table *table)
{
	GElf_Shdr header;
	for (Elf_Scn *section; image->elf && (section = elf_getscn(image->elf, ++table->index));)
		if (MF_ALLOCATING(gelf_getshdr(section, &header)) &&
		    (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB) &&
		    mf_section_open(&table->symbols, image, table->index) &&
		    mf_section_open(&table->names, image, header.sh_link) && table->names.header.sh_type == SHT_STRTAB)
			return true;
	return false;
}

void mf_symbol_table_each(const struct mf_symbol_table *table, void (*visit)(const GElf_Sym *symbol, void *arg),
			  void *arg)
{
	GElf_Sym symbols[SYMBOLS_AT_ONCE];
	size_t size;
	for (uint64_t at = 0; (size = mf_section_read(&table->symbols, at, symbols, sizeof symbols));
	     at += sizeof symbols)
		for (const GElf_Sym *symbol = symbols; symbol < symbols + size / sizeof *symbol; symbol++)
			if (symbol->st_shndx != SHN_UNDEF && symbol->st_name &&
			    symbol->st_name < table->names.header.sh_size)
				visit(symbol, arg);
}
