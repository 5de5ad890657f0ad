// refresh.c: brings the modules up to date with the target's mappings, in time that is linear in their number.
#include "elf/header_hash.h"
#include "elf/link_map.h"
#include "elf/loads.h"
#include "elf/modules.h"
#include "elf/moved_code.h"

struct listing {
	struct mf_modules *modules;
	struct mf_module_list mapped, strays;
};

static struct mf_file *file_for(struct mf_modules *modules, const struct mf_mapping *mapping)
{
	uint64_t identity[] = { mapping->device, mapping->inode };
	uint64_t key = mf_hash_bytes(identity, sizeof identity);
	struct mf_file *file;
	// An inode number is used again once its file is deleted, unless we hold that file open.
	for (; (file = mf_map_get(&modules->files_by_inode, key)); key++)
		if (mf_file_is_mapped_by(file, mapping) && !file->is_rebuilt &&
		    (file->image.elf ? !mf_image_was_written_over(&file->image) :
				       strcmp(file->path, mapping->path) == 0))
			return file;
	file = mf_file_create(modules->target, modules->notices, &modules->debug_search, mapping);
	if (file && !mf_vec_push(&modules->files, file)) {
		mf_file_destroy(file);
		return NULL;
	}
	return file && mf_map_put(&modules->files_by_inode, key, file) ? file : NULL;
}

static bool is_same_place(const struct mf_module *module, const struct mf_mapping *mapping)
{
	return module->mapping.span.start == mapping->span.start && module->mapping.span.end == mapping->span.end &&
	       module->mapping.offset == mapping->offset && mf_file_is_mapped_by(module->file, mapping) &&
	       (module->file->is_rebuilt ? mf_module_is_in_place(module) :
					   !mf_image_was_written_over(&module->file->image));
}

static struct mf_module *module_for(struct mf_modules *modules, const struct mf_mapping *mapping)
{
	struct mf_module *module = mf_modules_find(modules, mapping->span.start);
	if (module && is_same_place(module, mapping))
		return module;
	struct mf_file *file = file_for(modules, mapping);
	if (!file)
		return NULL;
	uint64_t place[] = { (uintptr_t)file, mapping->span.start, mapping->span.end, mapping->offset };
	uint64_t key = mf_hash_bytes(place, sizeof place);
	for (; (module = mf_map_get(&modules->modules_by_place, key)); key++)
		if (module->file == file && is_same_place(module, mapping))
			return module;

	module = mf_malloc(sizeof *module);
	if (!module || !mf_vec_push(&modules->all, module)) {
		free(module);
		return NULL;
	}
	*module = (struct mf_module){ .mapping = *mapping, .file = file };
	module->mapping.path = file->path;
	return mf_map_put(&modules->modules_by_place, key, module) ? module : NULL;
}

// `file_start` is where the start of the mapping's file is mapped, or 0.
static bool add_module(struct listing *listing, const struct mf_mapping *mapping, uint64_t file_start, bool is_stray)
{
	struct mf_module *module = module_for(listing->modules, mapping);
	struct mf_module_list *list = is_stray ? &listing->strays : &listing->mapped;
	if (!module || !mf_vec_push(list, ((struct mf_mapped_module){ mapping->span, module })))
		return false;
	module->mapping.deleted = mapping->deleted;
	if (listing->modules->target->is_running && !module->mapped)
		mf_module_expect_header(module, file_start);
	if (!is_stray || module->tried)
		mf_module_hash_header(module);
	return true;
}

static bool add_modules(struct listing *listing, const struct mf_mappings *mappings)
{
	struct mf_load load = { 0 };
	uint64_t load_start = 0;
	MF_EACH(mapping, &mappings->list) {
		if (mapping->inode && (!load.end || mapping >= load.end) && mf_next_load(mappings, &load))
			load_start = 0;
		bool is_in_load = mapping->inode && mf_load_owns(&load, mapping);
		uint64_t own_start = mapping->offset ? 0 : mapping->span.start;
		if (is_in_load && own_start)
			load_start = own_start;
		bool is_vdso = !mapping->inode && strcmp(mapping->path, "[vdso]") == 0;
		if (mapping->executable && (mapping->inode || is_vdso) &&
		    !add_module(listing, mapping, is_in_load ? load_start : own_start,
				!is_vdso && !(is_in_load && load.is_program)))
			return false;
	}
	return true;
}

static void set_mapped(const struct mf_module_list *list, bool mapped)
{
	MF_EACH(entry, list)
		entry->module->mapped = mapped;
}

static bool has_unmapped(const struct mf_module_list *list)
{
	MF_EACH(entry, list)
		if (!entry->module->mapped)
			return true;
	return false;
}

// After "ld.so PROGRAM", the kernel knows only the entry point of ld.so.
static uint64_t find_loaded_entry_point(struct mf_modules *modules)
{
	struct mf_target *target = modules->target;
	struct mf_module *linker = mf_modules_find(modules, target->entry_point);
	if (!linker || !mf_file_is_dynamic_linker(linker->file))
		return 0;
	const struct mf_mapping *data = mf_mappings_find(&target->mappings, mf_find_programs_dynamic(target, linker));
	GElf_Ehdr header;
	MF_EACH(entry, &modules->mapped)
		if (data && mf_file_is_mapped_by(entry->module->file, data) && mf_module_load(entry->module) &&
		    gelf_getehdr(entry->module->file->image.elf, &header))
			return entry->module->bias + header.e_entry;
	return 0;
}

struct mf_error *mf_modules_refresh(struct mf_modules *modules, bool *code_removed)
{
	struct mf_mappings mappings;
	*code_removed = false;
	struct mf_error *error = modules->target->ops->list_mappings(modules->target, &mappings);
	if (error)
		return error;
	mf_restore_moved_code(modules->target, &mappings);
	struct listing listing = { .modules = modules };
	if (!add_modules(&listing, &mappings)) {
		mf_vec_free(&listing.mapped);
		mf_vec_free(&listing.strays);
		mf_mappings_free(&mappings);
		return mf_error_no_memory();
	}

	set_mapped(&modules->mapped, false);
	set_mapped(&modules->strays, false);
	set_mapped(&listing.mapped, true);
	set_mapped(&listing.strays, true);
	*code_removed = has_unmapped(&modules->mapped) || has_unmapped(&modules->strays);
	// A library that is listed while it is being loaded is a stray at first.
	modules->code_generation += *code_removed || listing.mapped.count != modules->mapped.count ||
				    !mf_mappings_have_same_code(&mappings, &modules->target->mappings);
	mf_vec_free(&modules->mapped);
	mf_vec_free(&modules->strays);
	modules->mapped = listing.mapped;
	modules->strays = listing.strays;
	mf_mappings_free(&modules->target->mappings);
	modules->target->mappings = mappings;
	modules->loaded_entry_point = find_loaded_entry_point(modules);
	return NULL;
}
