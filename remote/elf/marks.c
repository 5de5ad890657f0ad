#include "elf/marks.h"

#include "target/elf_header.h"

static uint64_t read_mark(const struct mf_module *module)
{
	unsigned char start[MF_MARKED_SIZE];
	return mf_target_read(module->file->target, module->header, start, sizeof start) ?
		       mf_hash_bytes(start, sizeof start) :
		       0;
}

bool mf_module_adopt_file_mark(struct mf_module *module)
{
	if (!module->file_start || !module->file->mark)
		return false;
	module->header = module->file_start;
	module->mark = module->file->mark;
	return true;
}

void mf_module_mark(struct mf_module *module, uint64_t file_start)
{
	module->file_start = file_start;
	module->mark_before_listing = 0;
	if (mf_module_adopt_file_mark(module))
		return;
	// Generated code can be in a file too, such as a memfd. It changes all the time, and gets no mark.
	// A start that cannot be read says nothing of the kind: the module may have gone already.
	char magic[SELFMAG];
	bool is_other_code = file_start && mf_target_read(module->file->target, file_start, magic, SELFMAG) &&
			     memcmp(magic, ELFMAG, SELFMAG) != 0;
	module->header = is_other_code ? 0 : file_start;
	module->mark = module->header ? read_mark(module) : 0;
}

bool mf_module_is_in_place(const struct mf_module *module)
{
	return !module->header || read_mark(module) == module->mark;
}

void mf_modules_note_marks(struct mf_modules *modules)
{
	MF_EACH(entry, &modules->mapped)
		if (entry->module->header)
			entry->module->mark_before_listing = read_mark(entry->module);
}

// Whether the memory holds what it did before the listing, and that is no other build's.
static bool is_patched(const struct mf_module *module)
{
	struct mf_elf_header in_memory = { .size = MF_MARKED_SIZE };
	if (!mf_target_read(module->file->target, module->header, in_memory.bytes, in_memory.size))
		in_memory.size = 0;
	if ((in_memory.size ? mf_hash_bytes(in_memory.bytes, in_memory.size) : 0) != module->mark_before_listing)
		return false;
	if (!module->file->mark)
		return true;
	// Read anew, since the file may have been written over, and the memory with it.
	struct mf_elf_header on_disk;
	mf_elf_header_from_file(&on_disk, module->file->image.fd);
	on_disk.size = MF_MIN(on_disk.size, MF_MARKED_SIZE);
	mf_elf_header_parse(&on_disk);
	mf_elf_header_parse(&in_memory);
	return strcmp(in_memory.build_id.text, on_disk.build_id.text) == 0;
}

void mf_modules_renew_marks(struct mf_modules *modules)
{
	MF_EACH(entry, &modules->mapped) {
		struct mf_module *module = entry->module;
		if (module->header && module->mark != module->mark_before_listing && is_patched(module))
			module->mark = module->mark_before_listing;
	}
}
