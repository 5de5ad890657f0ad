#include "elf/marks.h"

#include "target/elf_header.h"

// For a start without its file's build id, as when it was wiped. Fewer than the attempts that a thread gets.
#define LISTINGS_TO_OUTLAST 4

// Gives the mark, which is 0 for a start that cannot be read. Leaves the parsing to the caller.
static uint64_t read_start(const struct mf_module *module, struct mf_elf_header *ret)
{
	ret->size =
		mf_target_read(module->file->target, module->header, ret->bytes, MF_MARKED_SIZE) ? MF_MARKED_SIZE : 0;
	return ret->size ? mf_hash_bytes(ret->bytes, ret->size) : 0;
}

static uint64_t read_mark(const struct mf_module *module)
{
	struct mf_elf_header start;
	return read_start(module, &start);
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
	module->mark_before_listing = module->listings_outlasted = 0;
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

bool mf_module_matches_its_image(const struct mf_module *module)
{
	struct mf_elf_header start;
	if (!module->header)
		return true;
	if (read_start(module, &start) != module->mark)
		return false;
	mf_elf_header_parse(&start);
	return !module->file->build_id || !start.build_id.text[0] ||
	       strcmp(module->file->build_id, start.build_id.text) == 0;
}

void mf_modules_note_marks(struct mf_modules *modules)
{
	MF_EACH(entry, &modules->mapped) {
		struct mf_module *module = entry->module;
		uint64_t mark = module->header ? read_mark(module) : 0;
		if (mark != module->mark_before_listing)
			module->listings_outlasted = 0;
		module->mark_before_listing = mark;
	}
}

// The file is read anew, since it may have been written over, and the memory with it.
static bool has_build_id_of_file(const struct mf_module *module, struct mf_elf_header *in_memory)
{
	struct mf_elf_header on_disk;
	mf_elf_header_from_file(&on_disk, module->file->image.fd);
	on_disk.size = MF_MIN(on_disk.size, MF_MARKED_SIZE);
	mf_elf_header_parse(&on_disk);
	mf_elf_header_parse(in_memory);
	return strcmp(in_memory->build_id.text, on_disk.build_id.text) == 0;
}

static bool is_mark_of_a_file(const struct mf_modules *modules, uint64_t mark)
{
	MF_EACH(file, &modules->files)
		if (mark && (*file)->mark == mark)
			return true;
	return false;
}

static void renew_mark(const struct mf_modules *modules, struct mf_module *module)
{
	struct mf_elf_header in_memory;
	uint64_t mark = read_start(module, &in_memory);
	module->listings_outlasted = mark == module->mark_before_listing ? module->listings_outlasted + 1 : 0;
	if (!module->listings_outlasted)
		return;
	if (!module->file->mark || has_build_id_of_file(module, &in_memory) ||
	    (module->listings_outlasted >= LISTINGS_TO_OUTLAST && !is_mark_of_a_file(modules, mark)))
		module->mark = mark;
}

// A rebuilt module that has changed is rebuilt anew by the next refresh.
void mf_modules_renew_marks(struct mf_modules *modules)
{
	MF_EACH(entry, &modules->mapped)
		if (entry->module->header && !entry->module->file->is_rebuilt &&
		    entry->module->mark != entry->module->mark_before_listing)
			renew_mark(modules, entry->module);
}
