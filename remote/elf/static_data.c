#include "elf/static_data.h"

#include "arch/relocations.h"
#include "target/files.h"

// An interpreter has one or two megabytes.
#define MAX_DATA_SIZE (64 * MF_MIB)
#define MAX_RELOCATIONS_SIZE (MAX_DATA_SIZE / MF_WORD * sizeof(Elf64_Rela))
// The relocations are larger than the data, and pass through a buffer that stays in the CPU's cache.
#define RELOCATIONS_AT_ONCE 1024

size_t mf_image_read(const struct mf_image *image, uint64_t address, void *buffer, size_t size)
{
	GElf_Phdr segment;
	for (size_t index = 0; mf_image_next_segment(image, &index, &segment);) {
		uint64_t within = address - segment.p_vaddr;
		if (within < segment.p_filesz)
			return mf_read_file_at(image->fd, buffer, MF_MIN(size, segment.p_filesz - within),
					       segment.p_offset + within);
	}
	return 0;
}

static Elf_Scn *next_section(const struct mf_image *image, Elf_Scn *section, GElf_Word type, GElf_Shdr *header)
{
	while (image->elf && (section = elf_nextscn(image->elf, section)))
		if (MF_ALLOCATING(gelf_getshdr(section, header)) && header->sh_type == type &&
		    header->sh_flags & SHF_ALLOC)
			return section;
	return NULL;
}

static Elf_Data *dynamic_symbols(const struct mf_image *image, GElf_Shdr *header)
{
	Elf_Scn *section = next_section(image, NULL, SHT_DYNSYM, header);
	return section ? MF_ALLOCATING(elf_getdata(section, NULL)) : NULL;
}

bool mf_image_imports(const struct mf_image *image, const char *const *patterns)
{
	GElf_Shdr header;
	Elf_Data *symbols = dynamic_symbols(image, &header);
	GElf_Sym symbol;
	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = symbol.st_shndx == SHN_UNDEF ?
					   MF_ALLOCATING(elf_strptr(image->elf, header.sh_link, symbol.st_name)) :
					   NULL;
		if (name && mf_matches_any(name, patterns))
			return true;
	}
	return false;
}

static void widen(struct mf_span *span, const GElf_Shdr *section)
{
	uint64_t end = section->sh_addr + section->sh_size;
	if (end <= section->sh_addr)
		return;
	span->start = span->end ? MF_MIN(span->start, section->sh_addr) : section->sh_addr;
	span->end = MF_MAX(span->end, end);
}

// The address of a section of thread-local data is also that of the next section.
static bool is_variables(const GElf_Shdr *section)
{
	return (section->sh_flags & (SHF_WRITE | SHF_TLS)) == SHF_WRITE;
}

static void apply(struct mf_static_data *data, const Elf64_Rela *relocation, Elf_Data *symbols)
{
	if (!mf_static_words(data, relocation->r_offset, 1))
		return;
	uint64_t *word = &data->words[(relocation->r_offset - data->span.start) / MF_WORD];
	struct mf_relocation_form form = mf_relocation_form(ELF64_R_TYPE(relocation->r_info));
	GElf_Sym symbol;
	if (mf_relocation_adds_bias(ELF64_R_TYPE(relocation->r_info)))
		*word = (uint64_t)relocation->r_addend;
	else if (form.size == MF_WORD && !form.is_relative &&
		 gelf_getsym(symbols, (int)ELF64_R_SYM(relocation->r_info), &symbol) && symbol.st_shndx != SHN_UNDEF)
		*word = symbol.st_value + (uint64_t)relocation->r_addend;
	else
		*word = MF_IMPORTED;
}

// Packed relocations (SHT_RELR) need nothing: their addends are in the data.
static void relocate(struct mf_static_data *data, const struct mf_image *image)
{
	GElf_Shdr header;
	Elf_Data *symbols = dynamic_symbols(image, &header);
	uint64_t budget = MAX_RELOCATIONS_SIZE;
	for (Elf_Scn *section = NULL; (section = next_section(image, section, SHT_RELA, &header));) {
		Elf64_Rela some[RELOCATIONS_AT_ONCE];
		size_t size = sizeof some;
		for (uint64_t at = 0; size == sizeof some && size <= budget; at += size, budget -= size) {
			size = mf_read_file_at(image->fd, some, MF_MIN(sizeof some, header.sh_size - at),
					       header.sh_offset + at);
			for (size_t i = 0; i < size / sizeof *some; i++)
				apply(data, &some[i], symbols);
		}
	}
}

bool mf_static_data_load(struct mf_static_data *data, const struct mf_image *image)
{
	*data = (struct mf_static_data){ 0 };
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = next_section(image, section, SHT_PROGBITS, &header));) {
		if (header.sh_flags & SHF_EXECINSTR)
			widen(&data->code, &header);
		else if (is_variables(&header))
			widen(&data->span, &header);
		else if (!(header.sh_flags & SHF_WRITE))
			widen(&data->constants, &header);
	}
	data->span.start -= data->span.start % MF_WORD;
	uint64_t size = mf_span_size(data->span);
	data->words = size && size <= MAX_DATA_SIZE && !image->bytes ? mf_calloc(size, 1) : NULL;
	if (!data->words) {
		*data = (struct mf_static_data){ 0 };
		return false;
	}
	uint64_t budget = size; // the sections of a damaged file may overlap
	for (Elf_Scn *section = NULL; (section = next_section(image, section, SHT_PROGBITS, &header));)
		if (is_variables(&header) && mf_span_holds(data->span, header.sh_addr) &&
		    header.sh_size <= MF_MIN(budget, data->span.end - header.sh_addr))
			budget -= mf_read_file_at(image->fd, (char *)data->words + (header.sh_addr - data->span.start),
						  header.sh_size, header.sh_offset);
	relocate(data, image);
	return true;
}

void mf_static_data_free(struct mf_static_data *data)
{
	free(data->words);
	*data = (struct mf_static_data){ 0 };
}
