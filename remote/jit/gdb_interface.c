// gdb_interface.c: __jit_debug_descriptor, a list of ELF images in memory. LLVM, numba and
// CPython 3.15 keep such a list.
#include "elf/relocate.h"
#include "jit/registry.h"

enum { DESCRIPTOR_ACTION = 4, DESCRIPTOR_FIRST = 16, DESCRIPTOR_SIZE = 24 };
enum { VERSION = 1, LAST_ACTION = 2 };
enum { ENTRY_NEXT = 0, ENTRY_PREVIOUS = 8, ENTRY_IMAGE = 16, ENTRY_IMAGE_SIZE = 24, ENTRY_SIZE = 32 };
#define MAX_SEARCHED_DATA (64 * MF_MIB)

// The descriptor may be a local symbol, and then a module can have several.
static void find_roots(struct mf_registry *registry, struct mf_module *module)
{
	const GElf_Sym *symbols;
	size_t count = mf_file_find_symbols(module->file, "__jit_debug_descriptor", &symbols);
	for (size_t i = 0; i < count; i++)
		mf_registry_add_root(registry, module, symbols[i].st_value + module->bias);
}

static bool is_descriptor_in_use(struct mf_target *target, const unsigned char *descriptor)
{
	uint64_t first = mf_load_word(descriptor + DESCRIPTOR_FIRST);
	unsigned char entry[ENTRY_SIZE];
	char magic[SELFMAG];
	return mf_load_int32(descriptor) == VERSION &&
	       (uint32_t)mf_load_int32(descriptor + DESCRIPTOR_ACTION) <= LAST_ACTION && first % MF_WORD == 0 &&
	       first >= MF_PAGE_SIZE && mf_target_read(target, first, entry, sizeof entry) &&
	       !mf_load_word(entry + ENTRY_PREVIOUS) &&
	       mf_target_read(target, mf_load_word(entry + ENTRY_IMAGE), magic, sizeof magic) &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

// A stripped module has lost its local symbols.
static void search_for_roots(struct mf_registry *registry, struct mf_module *module)
{
	struct mf_target *target = registry->modules->target;
	GElf_Shdr section;
	if (mf_image_section(&module->file->image, ".symtab", &section) ||
	    !mf_image_section(&module->file->image, ".data", &section))
		return;
	uint64_t start = (section.sh_addr + module->bias) & ~(MF_WORD - 1);
	size_t size = MF_MIN(section.sh_size, MAX_SEARCHED_DATA) + section.sh_addr % MF_WORD;
	unsigned char *data = mf_malloc(size);
	if (data && mf_target_read(target, start, data, size))
		for (size_t at = 0; at + DESCRIPTOR_SIZE <= size; at += MF_WORD)
			if (is_descriptor_in_use(target, data + at))
				mf_registry_add_root(registry, module, start + at);
	free(data);
}

static void walk(struct mf_registry *registry, uint64_t root)
{
	mf_registry_visit_list(registry, root + DESCRIPTOR_FIRST, ENTRY_NEXT);
}

static bool is_in_code_section(const struct mf_image *object, uint64_t address)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(object->elf, section)) && MF_ALLOCATING(gelf_getshdr(section, &header));)
		if (header.sh_flags & SHF_EXECINSTR && header.sh_addr && address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

static bool describes_its_code(const struct mf_registration *registration)
{
	const struct mf_cfi *cfi = &registration->details->cfi;
	return cfi->fdes.count &&
	       is_in_code_section(&registration->details->object, cfi->fdes.items[cfi->fdes.count - 1].span.start);
}

static void load_unwind_information(struct mf_registration *registration, struct mf_snapshot *memory)
{
	struct mf_jit_details *details = registration->details;
	mf_cfi_load_eh_frame(&details->cfi, &details->object);
	// An image may have lost its relocations. The .eh_frame that the JIT loaded has had them
	// applied, so read that table.
	GElf_Shdr header;
	if (!describes_its_code(registration) && mf_image_section(&details->object, ".eh_frame", &header)) {
		struct mf_fde_list live = { 0 };
		mf_fde_list_add_table(&live, memory, header.sh_addr, header.sh_size);
		mf_registration_load_fdes(registration, memory, &live);
	}
	if (!describes_its_code(registration)) {
		mf_cfi_free(&details->cfi);
		mf_cfi_load_debug_frame(&details->cfi, &details->object);
	}
}

static void list_functions(struct mf_registration *registration)
{
	struct mf_jit_details *details = registration->details;
	mf_symbols_add(&details->symbols, &details->object);
	mf_symbols_finish(&details->symbols);
	MF_EACH(fde, &details->cfi.fdes)
		if (!mf_span_find(&details->symbols.list, fde->span.start) &&
		    !mf_vec_push(&registration->spans, fde->span))
			return;
	MF_EACH(symbol, &details->symbols.list)
		if (!mf_vec_push(&registration->spans, symbol->span))
			return;
}

static void load(struct mf_registration *registration, struct mf_snapshot *memory)
{
	unsigned char entry[ENTRY_SIZE];
	uint64_t node = registration->node;
	if (!mf_registration_read(registration, memory, (struct mf_span){ node + ENTRY_PREVIOUS, node + ENTRY_SIZE },
				  entry + ENTRY_PREVIOUS))
		return;
	struct mf_span image = { mf_load_word(entry + ENTRY_IMAGE), 0 };
	image.end = image.start + mf_load_word(entry + ENTRY_IMAGE_SIZE);
	void *bytes = mf_registration_copy(registration, memory->target, image);
	struct mf_image *object = &registration->details->object;
	if (!bytes || !mf_image_open_bytes(object, bytes, mf_span_size(image)))
		return;
	mf_image_relocate(object);
	load_unwind_information(registration, memory);
	list_functions(registration);
}

const struct mf_registry_kind mf_gdb_interface_kind = {
	.find_roots = find_roots,
	.search_for_roots = search_for_roots,
	.walk = walk,
	.load = load,
};
