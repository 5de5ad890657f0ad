#include "elf/relocate.h"

#include "arch/relocations.h"

#include <string.h>

static bool section_header(Elf *elf, size_t index, GElf_Shdr *ret)
{
	return index != SHN_UNDEF && MF_ALLOCATING(gelf_getshdr(elf_getscn(elf, index), ret));
}

// References to a section that is not loaded, as between DWARF's sections, are offsets.
static uint64_t section_address(Elf *elf, size_t index)
{
	GElf_Shdr header;
	return index < SHN_LORESERVE && section_header(elf, index, &header) && header.sh_flags & SHF_ALLOC ?
		       header.sh_addr :
		       0;
}

static void relocate_symbols(Elf *elf, Elf_Data *symbols)
{
	GElf_Sym symbol;
	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		symbol.st_value += section_address(elf, symbol.st_shndx);
		gelf_update_sym(symbols, i, &symbol);
	}
}

static void apply(const GElf_Rela *relocation, uint64_t symbol, uint64_t address, Elf_Data *contents)
{
	struct mf_relocation_form form = mf_relocation_form(GELF_R_TYPE(relocation->r_info));
	if (!form.size || contents->d_size < form.size || relocation->r_offset > contents->d_size - form.size)
		return;
	uint64_t value =
		symbol + (uint64_t)relocation->r_addend - (form.is_relative ? address + relocation->r_offset : 0);
	memcpy((char *)contents->d_buf + relocation->r_offset, &value, form.size);
}

static void relocate_section(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	GElf_Shdr patched;
	if (!section_header(elf, header->sh_info, &patched) || patched.sh_flags & (SHF_EXECINSTR | SHF_COMPRESSED))
		return;
	Elf_Data *relocations = MF_ALLOCATING(elf_getdata(section, NULL));
	Elf_Data *symbols = MF_ALLOCATING(elf_getdata(elf_getscn(elf, header->sh_link), NULL));
	Elf_Data *contents = MF_ALLOCATING(elf_getdata(elf_getscn(elf, header->sh_info), NULL));
	if (!relocations || !symbols || !contents || !contents->d_buf)
		return;
	GElf_Rela relocation;
	GElf_Sym symbol;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
		if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
			apply(&relocation, symbol.st_value, patched.sh_addr, contents);
}

// The offsets from .eh_frame to the code have 32 bits, so an .eh_frame that the JIT did not load is given
// an address near the code.
static void assign_eh_frame_address(struct mf_image *image)
{
	GElf_Shdr header;
	Elf_Scn *eh_frame = mf_image_section(image, ".eh_frame", &header);
	GElf_Shdr code;
	for (size_t index = 1; eh_frame && !header.sh_addr && section_header(image->elf, index, &code); index++) {
		header.sh_addr = code.sh_flags & SHF_EXECINSTR ? code.sh_addr : 0;
		gelf_update_shdr(eh_frame, &header);
	}
}

void mf_image_relocate(struct mf_image *image)
{
	Elf *elf = image->elf;
	GElf_Ehdr file;
	if (!gelf_getehdr(elf, &file) || file.e_type != ET_REL)
		return;
	assign_eh_frame_address(image);
	GElf_Shdr header;
	for (size_t index = 1; section_header(elf, index, &header); index++)
		if (header.sh_type == SHT_SYMTAB)
			relocate_symbols(elf, MF_ALLOCATING(elf_getdata(elf_getscn(elf, index), NULL)));
	for (size_t index = 1; section_header(elf, index, &header); index++)
		if (header.sh_type == SHT_RELA)
			relocate_section(elf, elf_getscn(elf, index), &header);
}
