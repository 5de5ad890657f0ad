#include "elf/modules.h"

#include "elf/header_hash.h"

// Up to the last call that _start makes.
#define ENTRY_CODE_SIZE 80

static bool is_module(const struct mf_mapping *mapping)
{
	return mapping->executable && (mapping->inode || strcmp(mapping->path, "[vdso]") == 0);
}

static bool maps_file(const struct mf_mapping *mapping, const struct mf_file *file)
{
	return mapping->inode == file->inode && mapping->device == file->device;
}

static struct mf_file *file_for(struct mf_modules *modules, const struct mf_mapping *mapping)
{
	// An inode number is used again once its file is deleted, unless we hold that file open.
	MF_EACH(known, &modules->files)
		if (maps_file(mapping, *known) && !(*known)->is_rebuilt &&
		    ((*known)->image.elf || strcmp((*known)->path, mapping->path) == 0))
			return *known;
	struct mf_file *file = mf_file_create(modules->target, modules->notices, &modules->debug_search, mapping);
	if (file && !mf_vec_push(&modules->files, file)) {
		mf_file_destroy(file);
		return NULL;
	}
	return file;
}

static bool is_same_place(const struct mf_module *module, const struct mf_mapping *mapping)
{
	return module->mapping.span.start == mapping->span.start && module->mapping.span.end == mapping->span.end &&
	       module->mapping.offset == mapping->offset && maps_file(mapping, module->file) &&
	       (!module->file->is_rebuilt || mf_module_is_in_place(module));
}

static struct mf_module *module_for(struct mf_modules *modules, const struct mf_mapping *mapping)
{
	struct mf_module *module = mf_modules_find(modules, mapping->span.start);
	if (module && is_same_place(module, mapping))
		return module;
	struct mf_file *file = file_for(modules, mapping);
	if (!file)
		return NULL;
	MF_EACH(earlier, &modules->all)
		if ((*earlier)->file == file && is_same_place(*earlier, mapping))
			return *earlier;

	module = mf_malloc(sizeof *module);
	if (!module || !mf_vec_push(&modules->all, module)) {
		free(module);
		return NULL;
	}
	*module = (struct mf_module){ .mapping = *mapping, .file = file };
	module->mapping.path = file->path;
	return module;
}

// Where the start of the mapping's file is mapped, or 0.
static uint64_t find_file_start(const struct mf_file *file, const struct mf_mappings *mappings,
				const struct mf_mapping *mapping)
{
	while (mapping->offset && mapping > mappings->list.items && maps_file(mapping - 1, file))
		mapping--;
	return mapping->offset ? 0 : mapping->span.start;
}

struct mf_error *mf_modules_refresh(struct mf_modules *modules, bool *code_removed)
{
	struct mf_mappings mappings;
	*code_removed = false;
	struct mf_error *error = modules->target->ops->list_mappings(modules->target, &mappings);
	if (error)
		return error;

	typeof(modules->mapped) mapped = { 0 };
	MF_EACH(mapping, &mappings.list) {
		if (!is_module(mapping))
			continue;
		struct mf_mapped_module entry = { mapping->span, module_for(modules, mapping) };
		if (!entry.module || !mf_vec_push(&mapped, entry)) {
			mf_vec_free(&mapped);
			mf_mappings_free(&mappings);
			return mf_error_no_memory();
		}
		entry.module->mapping.deleted = mapping->deleted;
		if (modules->target->is_running && !entry.module->mapped)
			mf_module_hash_header(entry.module, find_file_start(entry.module->file, &mappings, mapping));
	}

	MF_EACH(old, &modules->mapped)
		old->module->mapped = false;
	MF_EACH(current, &mapped)
		current->module->mapped = true;
	MF_EACH(old, &modules->mapped)
		*code_removed |= !old->module->mapped;
	mf_vec_free(&modules->mapped);
	modules->mapped = mapped;
	modules->code_generation += *code_removed || !mf_mappings_have_same_code(&mappings, &modules->target->mappings);
	mf_mappings_free(&modules->target->mappings);
	modules->target->mappings = mappings;
	return NULL;
}

void mf_modules_free(struct mf_modules *modules)
{
	MF_EACH(module, &modules->all)
		free(*module);
	MF_EACH(file, &modules->files)
		mf_file_destroy(*file);
	mf_vec_free(&modules->mapped);
	mf_vec_free(&modules->all);
	mf_vec_free(&modules->files);
}

struct mf_module *mf_modules_find(const struct mf_modules *modules, uint64_t address)
{
	const struct mf_mapped_module *found = mf_span_find(&modules->mapped, address);
	return found ? found->module : NULL;
}

struct mf_module *mf_modules_main(const struct mf_modules *modules)
{
	return mf_modules_find(modules, modules->target->entry_point);
}

bool mf_modules_is_entry_code(const struct mf_modules *modules, uint64_t address)
{
	struct mf_module *module = mf_modules_find(modules, address);
	GElf_Ehdr header;
	return module && (module == mf_modules_main(modules) || mf_starts_with(module->file->name, "ld-")) &&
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
		count += mapping && maps_file(mapping, file) && mapping->executable == !!(segment.p_flags & PF_X) &&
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
	GElf_Sym symbol;
	if (!mf_module_load(module) || !mf_image_find_symbol(&module->file->image, name, &symbol))
		return (struct mf_span){ 0 };
	uint64_t start = symbol.st_value + module->bias;
	return (struct mf_span){ start, start + symbol.st_size };
}
