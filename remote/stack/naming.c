#include "stack/naming.h"

#include "elf/debug_cache.h"
#include "elf/demangle.h"
#include "stack/readable.h"

static unsigned flag_for(enum mf_role role)
{
	if (role == MF_ROLE_FOREIGN || role == MF_ROLE_FFI)
		return 0;
	return role == MF_ROLE_SYSTEM ? MF_FRAME_SYSTEM : MF_FRAME_INTERPRETER;
}

static struct mf_frame describe(const struct mf_site_record *site)
{
	const struct mf_site_key *key = &site->key;
	struct mf_frame frame = {
		.kind = key->kind,
		.flags = key->flags,
		.readable = key->readable ? *key->readable : (struct mf_readable){ 0 },
		.function = key->kind == MF_FRAME_GAP ? NULL : key->text,
		.reason = key->kind == MF_FRAME_GAP ? key->text : NULL,
		.file = key->file,
		.line = key->line,
		.module = key->flags & MF_FRAME_KERNEL ? "[kernel]" : NULL,
		.pc = key->pc,
		.language = key->label ? key->label->language : NULL,
	};
	if (key->label && site->role == MF_ROLE_WORK)
		frame.flags |= MF_FRAME_INTERPRETER | MF_FRAME_VIRTUAL_MACHINE;
	if (key->module) {
		const struct mf_fde *fde = mf_file_find_fde(key->module->file, mf_site_lookup_address(key), NULL);
		frame.flags |= flag_for(site->role) | (site->only_passes_call ? MF_FRAME_WRAPPER : 0) |
			       (site->is_of_virtual_machine ? MF_FRAME_VIRTUAL_MACHINE : 0);
		frame.module = key->module->file->name;
		frame.module_path = key->module->file->path;
		frame.build_id = key->module->file->build_id;
		// A module that was unmapped before we could open it has no bias, and its file offset has to do.
		const struct mf_mapping *mapping = &key->module->mapping;
		frame.module_offset =
			key->pc - (key->module->tried ? key->module->bias : mapping->span.start - mapping->offset);
		frame.function_offset = fde ? fde->span.start : 0;
		if (key->resumed)
			frame.pc = frame.module_offset = 0;
	}
	return frame;
}

static size_t find_places(const struct mf_site_record *site, const struct mf_naming *naming,
			  struct mf_source_place places[MF_MAX_INLINE_DEPTH])
{
	const struct mf_site_key *key = &site->key;
	if (!key->module || !key->module->loaded)
		return 0;
	struct mf_file *file = key->module->file;
	uint64_t address = mf_site_lookup_address(key);
	// Names are read late, and would be those of the file's new contents.
	if (mf_image_was_written_over(&file->image)) {
		mf_notice(file->notices, "%s was written over, so its frames have no names", file->path);
		return 0;
	}
	mf_file_prepare_names(file);
	places[0] = (struct mf_source_place){ 0 };
	// Unpacking the C library's lines takes several times as long as all the rest of a dump, and they say little.
	size_t count = key->resumed || (site->role == MF_ROLE_SYSTEM && !naming->shows_all_frames) ?
			       0 :
			       mf_debug_cache_find(naming->cache, file, address, places);
	count += !count;
	// The symbol is what other tools and the program's callers know the function as.
	const struct mf_symbol *symbol = mf_file_find_function(file, address);
	if (symbol)
		places[count - 1].function = symbol->name;
	return count;
}

const struct mf_frame *mf_name_site(struct mf_site_record *site, const struct mf_naming *naming)
{
	static const struct mf_frame no_memory = { .kind = MF_FRAME_GAP, .reason = "out of memory" };
	if (site->frames)
		return site->frames;
	const struct mf_jit_label *label = site->key.label;
	struct mf_source_place found[MF_MAX_INLINE_DEPTH];
	const struct mf_source_place *places = label ? label->places : found;
	size_t count = label ? label->count : find_places(site, naming, found);
	struct mf_frame *frames = mf_calloc(count ? count : 1, sizeof *frames);
	if (!frames)
		return &no_memory;
	frames[0] = describe(site);
	for (size_t i = 1; i < count; i++)
		frames[i] = frames[0];
	for (size_t i = 0; i < count; i++) {
		frames[i].function = places[i].function && !label ? mf_demangle(naming->strings, places[i].function) :
								    places[i].function;
		frames[i].file = places[i].file;
		frames[i].line = places[i].line;
		if (i + 1 < count) {
			frames[i].flags |= MF_FRAME_INLINED;
			frames[i].inlined_into = &frames[i + 1];
		}
	}
	if (naming->is_readable && count)
		mf_make_readable(site, naming, places, frames, count);
	site->frames = frames;
	return frames;
}
