#include "elf/modules.h"

#include "elf/header_hash.h"

// Up to the last call that _start makes.
#define ENTRY_CODE_SIZE 80

void mf_modules_free(struct mf_modules *modules)
{
	MF_EACH(module, &modules->all)
		free(*module);
	MF_EACH(file, &modules->files)
		mf_file_destroy(*file);
	mf_vec_free(&modules->mapped);
	mf_vec_free(&modules->strays);
	mf_map_free(&modules->modules_by_place, NULL);
	mf_map_free(&modules->files_by_inode, NULL);
	mf_vec_free(&modules->all);
	mf_vec_free(&modules->files);
}

struct mf_module *mf_modules_find(const struct mf_modules *modules, uint64_t address)
{
	const struct mf_mapped_module *found = mf_span_find(&modules->mapped, address);
	found = found ? found : mf_span_find(&modules->strays, address);
	return found ? found->module : NULL;
}

struct mf_module *mf_modules_main(const struct mf_modules *modules)
{
	return mf_modules_find(modules, modules->loaded_entry_point ? modules->loaded_entry_point :
								      modules->target->entry_point);
}

bool mf_modules_is_entry_code(const struct mf_modules *modules, uint64_t address)
{
	struct mf_module *module = mf_modules_find(modules, address);
	GElf_Ehdr header;
	return module && (module == mf_modules_main(modules) || mf_file_is_dynamic_linker(module->file)) &&
	       mf_module_load(module) && gelf_getehdr(module->file->image.elf, &header) &&
	       address - module->bias - header.e_entry < ENTRY_CODE_SIZE;
}

// How many of the file's segments would be where the target has them, given this bias.
static size_t count_agreeing_segments(const struct mf_file *file, uint64_t bias)
{
	size_t count = 0;
	GElf_Phdr segment;
	for (size_t index = 0; mf_image_next_segment(&file->image, &index, &segment);) {
		uint64_t address = bias + segment.p_vaddr;
		const struct mf_mapping *mapping = mf_mappings_find(&file->target->mappings, address);
		count += mapping && mf_file_is_mapped_by(file, mapping) &&
			 mapping->executable == !!(segment.p_flags & PF_X) &&
			 mapping->offset + (address - mapping->span.start) == segment.p_offset;
	}
	return count;
}

// lld packs segments without padding, so several can start in the page that a mapping starts at.
static bool find_bias(struct mf_module *module)
{
	const struct mf_mapping *mapping = &module->mapping;
	bool found = false;
	size_t best = 0;
	GElf_Phdr segment;
	for (size_t index = 0; mf_image_next_segment(&module->file->image, &index, &segment);) {
		if (!(segment.p_flags & PF_X) || segment.p_offset + segment.p_filesz <= mapping->offset ||
		    segment.p_offset >= mapping->offset + mf_span_size(mapping->span))
			continue;
		uint64_t bias = mapping->span.start - mapping->offset + segment.p_offset - segment.p_vaddr;
		size_t agreeing = count_agreeing_segments(module->file, bias);
		if (!found || agreeing > best) {
			module->bias = bias;
			best = agreeing;
			found = true;
		}
	}
	return found;
}

// False if another library was mapped here meanwhile: whether a file opened then says nothing of this module.
static bool try_to_open(struct mf_module *module)
{
	mf_module_hash_header(module);
	if (!mf_module_is_in_place(module))
		return false;
	bool is_first = !module->file->tried.image;
	mf_file_open(module->file, &module->mapping, module->header);
	if (!is_first || module->file->header_hash || mf_module_matches_its_image(module))
		return true;
	mf_file_undo_open(module->file);
	return false;
}

bool mf_module_load(struct mf_module *module)
{
	if (!module->tried && try_to_open(module)) {
		module->tried = true;
		module->loaded = module->file->image.elf && find_bias(module);
		if (!module->loaded)
			module->bias = module->mapping.span.start - module->mapping.offset;
		mf_module_adopt_file_hash(module);
	}
	module->was_missed |= !module->tried;
	return module->loaded;
}

bool mf_module_was_missed(struct mf_module *module)
{
	bool was_missed = !module->tried || module->was_missed;
	module->was_missed = false;
	return was_missed;
}

struct mf_span mf_module_function_span(struct mf_module *module, uint64_t address)
{
	const struct mf_fde *fde =
		mf_module_load(module) ? mf_file_find_fde(module->file, address - module->bias, NULL) : NULL;
	return fde ? (struct mf_span){ fde->span.start + module->bias, fde->span.end + module->bias } :
		     (struct mf_span){ 0 };
}

struct mf_span mf_module_symbol(struct mf_module *module, const char *name)
{
	const GElf_Sym *symbol;
	if (!mf_module_load(module) || !mf_file_find_symbols(module->file, name, &symbol))
		return (struct mf_span){ 0 };
	uint64_t start = symbol->st_value + module->bias;
	return (struct mf_span){ start, start + symbol->st_size };
}

bool mf_module_has_address(struct mf_module *module, uint64_t address)
{
	GElf_Phdr segment;
	for (size_t index = 0; mf_module_load(module) && mf_image_next_segment(&module->file->image, &index, &segment);)
		if (address - module->bias - segment.p_vaddr < segment.p_memsz)
			return true;
	return false;
}

// An executable that refers to a variable directly holds the copy that is used.
uint64_t mf_modules_c_symbol(struct mf_modules *modules, const char *symbol)
{
	static const char *const c_libraries[] = { "libc.so*", "libc-[0-9]*", "ld-musl*", "libc.musl*", NULL };
	struct mf_module *executable = mf_modules_main(modules);
	uint64_t address = executable ? mf_module_symbol(executable, symbol).start : 0;
	MF_EACH(mapped, &modules->mapped)
		if (!address && mf_matches_any(mapped->module->file->name, c_libraries))
			address = mf_module_symbol(mapped->module, symbol).start;
	return address;
}
