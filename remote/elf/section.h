// section.h: reads parts of a section. libelf would read all of it, and keep it: libtorch has 80 MB of symbols' names.
#pragma once

#include "elf/image.h"

// Valid while its image is open. A zeroed section is empty.
struct mf_section {
	GElf_Shdr header;
	int fd;
	const unsigned char
		*bytes; // NULL unless libelf has the contents: the image is in memory, or they were compressed
};

// False, with an empty section, if the file has no contents for that section.
bool mf_section_open(struct mf_section *section, const struct mf_image *image, size_t index);
// Gives how many bytes were read: fewer than `size` at the section's end, or if the file has been cut short.
size_t mf_section_read(const struct mf_section *section, uint64_t offset, void *buffer, size_t size);
// The whole contents and a NUL, to be freed. What cannot be read is zeros. NULL when memory runs out.
void *mf_section_copy(const struct mf_section *section);
// To be freed. NULL if the string has no end, or memory runs out.
char *mf_section_string(const struct mf_section *section, uint64_t offset);

struct mf_symbol_table {
	struct mf_section symbols, names;
	size_t index; // of the section of symbols
};

// Steps through .dynsym and .symtab. Start with a zeroed `table`.
bool mf_next_symbol_table(const struct mf_image *image, struct mf_symbol_table *table);
// Visits the symbols that are defined and have a name.
void mf_symbol_table_each(const struct mf_symbol_table *table, void (*visit)(const GElf_Sym *symbol, void *arg),
			  void *arg);
