// Section headers are not loaded, so we make our own, from the tables that the dynamic linker and C++ exceptions use.
#include "elf/rebuild.h"

#include <dwarf.h>

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 4096
#define MAX_SYMBOLS (1 << 22)
#define MAX_SECTION_SIZE (256 * MF_MIB)

enum { NO_SECTION, NAMES, DYNSYM, DYNSTR, EH_FRAME, FIRST_NOTE, SECTIONS = FIRST_NOTE + 4 };
static const char *const section_names[] = { "", ".shstrtab", ".dynsym", ".dynstr", ".eh_frame", ".note" };

struct rebuild {
	struct mf_target *target;
	uint64_t bias;
	struct {
		Elf64_Ehdr file;
		Elf64_Phdr segments[MAX_SEGMENTS];
		Elf64_Shdr sections[SECTIONS];
		char names[sizeof ".shstrtab" * SECTIONS];
	} start; // of the image; the sections' contents follow
};

static uint32_t read_int(const struct rebuild *rebuild, uint64_t address)
{
	uint32_t value;
	return mf_target_read(rebuild->target, address + rebuild->bias, &value, sizeof value) ? value : 0;
}

// A GNU hash table has no count of symbols: only the end of its last chain tells.
static uint64_t count_by_gnu_hash(const struct rebuild *rebuild, uint64_t table)
{
	struct {
		uint32_t buckets, first_hashed, bloom_words, bloom_shift;
	} header;
	if (!mf_target_read(rebuild->target, table + rebuild->bias, &header, sizeof header) ||
	    header.buckets > MAX_SYMBOLS)
		return 0;
	uint64_t buckets = table + sizeof header + header.bloom_words * MF_WORD;
	uint32_t last = 0;
	for (uint32_t i = header.buckets; !last && i-- > 0;)
		last = read_int(rebuild, buckets + i * sizeof last);
	uint64_t chains = buckets + ((uint64_t)header.buckets - header.first_hashed) * sizeof last;
	for (uint32_t hash; last && last < MAX_SYMBOLS && (hash = read_int(rebuild, chains + last * sizeof last));
	     last++)
		if (hash & 1)
			return last + 1;
	return 0;
}

static void find_symbols(struct rebuild *rebuild, const Elf64_Phdr *dynamic)
{
	Elf64_Shdr *symbols = &rebuild->start.sections[DYNSYM];
	Elf64_Shdr *strings = &rebuild->start.sections[DYNSTR];
	*symbols = (Elf64_Shdr){ .sh_type = SHT_DYNSYM, .sh_link = DYNSTR, .sh_entsize = sizeof(Elf64_Sym) };
	strings->sh_type = SHT_STRTAB;
	Elf64_Dyn entry;
	for (uint64_t i = 0; i < MAX_DYNAMIC_ENTRIES &&
			     mf_target_read(rebuild->target, rebuild->bias + dynamic->p_vaddr + i * sizeof entry,
					    &entry, sizeof entry) &&
			     entry.d_tag;
	     i++) {
		// glibc relocates these pointers in place, and musl does not.
		uint64_t address = entry.d_un.d_ptr - (entry.d_un.d_ptr >= rebuild->bias ? rebuild->bias : 0);
		if (entry.d_tag == DT_SYMTAB)
			symbols->sh_addr = address;
		else if (entry.d_tag == DT_STRTAB)
			strings->sh_addr = address;
		else if (entry.d_tag == DT_STRSZ)
			strings->sh_size = entry.d_un.d_val;
		else if (entry.d_tag == DT_HASH)
			symbols->sh_size = read_int(rebuild, address + sizeof(uint32_t)) * sizeof(Elf64_Sym);
		else if (entry.d_tag == DT_GNU_HASH && !symbols->sh_size)
			symbols->sh_size = count_by_gnu_hash(rebuild, address) * sizeof(Elf64_Sym);
	}
}

// .eh_frame has an end marker, so including the rest of its segment does no harm.
static void find_eh_frame(struct rebuild *rebuild, const Elf64_Phdr *index)
{
	enum { ENCODING_BYTE = 1, POINTER = 4 };
	if ((uint8_t)read_int(rebuild, index->p_vaddr + ENCODING_BYTE) != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;
	uint64_t start =
		index->p_vaddr + POINTER + (uint64_t)(int64_t)(int32_t)read_int(rebuild, index->p_vaddr + POINTER);
	MF_EACH_IN(segment, rebuild->start.segments)
		if (segment->p_type == PT_LOAD && start - segment->p_vaddr < segment->p_filesz)
			rebuild->start.sections[EH_FRAME] =
				(Elf64_Shdr){ .sh_type = SHT_PROGBITS,
					      .sh_addr = start,
					      .sh_size = MF_MIN(segment->p_vaddr + segment->p_filesz - start,
								MAX_SECTION_SIZE) };
}

static bool read_headers(struct rebuild *rebuild, uint64_t header)
{
	Elf64_Ehdr *file = &rebuild->start.file;
	if (!mf_target_read(rebuild->target, header, file, sizeof *file) || file->e_phnum > MAX_SEGMENTS ||
	    !mf_target_read(rebuild->target, header + file->e_phoff, rebuild->start.segments,
			    file->e_phnum * sizeof(Elf64_Phdr)))
		return false;
	MF_EACH_IN(segment, rebuild->start.segments) {
		if (segment->p_type == PT_LOAD && segment->p_offset < MF_PAGE_SIZE) {
			rebuild->bias = header + segment->p_offset - segment->p_vaddr;
			return true;
		}
	}
	return false;
}

static void find_sections(struct rebuild *rebuild)
{
	size_t note = FIRST_NOTE;
	MF_EACH_IN(segment, rebuild->start.segments) {
		if (segment->p_type == PT_DYNAMIC)
			find_symbols(rebuild, segment);
		else if (segment->p_type == PT_GNU_EH_FRAME)
			find_eh_frame(rebuild, segment);
		else if (segment->p_type == PT_NOTE && note < SECTIONS)
			rebuild->start.sections[note++] = (Elf64_Shdr){ .sh_type = SHT_NOTE,
									.sh_addr = segment->p_vaddr,
									.sh_size = segment->p_filesz,
									.sh_addralign = segment->p_align };
	}
}

// Gives the size of the image.
static size_t lay_out(struct rebuild *rebuild)
{
	typeof(rebuild->start) *start = &rebuild->start;
	start->file.e_phoff = offsetof(typeof(*start), segments);
	start->file.e_shoff = offsetof(typeof(*start), sections);
	start->file.e_shentsize = sizeof(Elf64_Shdr);
	start->file.e_shnum = SECTIONS;
	start->file.e_shstrndx = NAMES;
	start->sections[NAMES] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					       .sh_offset = offsetof(typeof(*start), names),
					       .sh_size = sizeof start->names };
	size_t size = sizeof *start;
	char *name = start->names + 1;
	for (size_t i = NAMES; i < SECTIONS; i++) {
		Elf64_Shdr *section = &start->sections[i];
		section->sh_name = (Elf64_Word)(name - start->names);
		name = stpcpy(name, section_names[MF_MIN(i, FIRST_NOTE)]) + 1;
		if (i == NAMES)
			continue;
		section->sh_size = section->sh_size <= MAX_SECTION_SIZE ? section->sh_size : 0;
		section->sh_offset = size;
		size += (section->sh_size + MF_WORD - 1) / MF_WORD * MF_WORD;
	}
	return size;
}

bool mf_rebuild_image(struct mf_target *target, uint64_t header, struct mf_image *ret)
{
	struct rebuild rebuild = { .target = target };
	if (!header || !read_headers(&rebuild, header))
		return false;
	find_sections(&rebuild);
	size_t size = lay_out(&rebuild);
	unsigned char *bytes = mf_calloc(1, size);
	if (!bytes)
		return false;
	memcpy(bytes, &rebuild.start, sizeof rebuild.start);
	for (const Elf64_Shdr *section = rebuild.start.sections + DYNSYM; section < rebuild.start.sections + SECTIONS;
	     section++)
		mf_target_read(target, section->sh_addr + rebuild.bias, bytes + section->sh_offset, section->sh_size);
	return mf_image_open_bytes(ret, bytes, size);
}
