#include "elf/header_hash.h"

#include "target/elf_header.h"

// How many listings a changed header must outlast if it lacks its file's build id, as when the header was wiped. Fewer
// than the attempts that a thread gets.
#define LISTINGS_TO_OUTLAST 4

// Gives the header hash, which is 0 for a header that cannot be read. Leaves the parsing to the caller.
static uint64_t read_start(const struct mf_module *module, struct mf_elf_header *ret)
{
	ret->size = mf_target_read(module->file->target, module->header, ret->bytes, MF_HASHED_HEADER_SIZE) ?
			    MF_HASHED_HEADER_SIZE :
			    0;
	return ret->size ? mf_hash_bytes(ret->bytes, ret->size) : 0;
}

static uint64_t hash_header(const struct mf_module *module)
{
	struct mf_elf_header start;
	return read_start(module, &start);
}

bool mf_module_adopt_file_hash(struct mf_module *module)
{
	if (!module->file_start || !module->file->header_hash)
		return false;
	module->header = module->file_start;
	module->header_hash = module->file->header_hash;
	return true;
}

void mf_module_expect_header(struct mf_module *module, uint64_t file_start)
{
	module->file_start = file_start;
	module->header = module->header_hash = module->hash_before_listing = module->listings_outlasted = 0;
	module->header_is_due = true;
}

void mf_module_hash_header(struct mf_module *module)
{
	if (!module->header_is_due)
		return;
	module->header_is_due = false;
	uint64_t file_start = module->file_start;
	if (mf_module_adopt_file_hash(module))
		return;
	// Generated code can be in a file too, such as a memfd. Such code changes all the time, and gets no header
	// hash. An unreadable header does not show that the code is generated: the module may have gone already.
	char magic[SELFMAG];
	bool is_other_code = file_start && mf_target_read(module->file->target, file_start, magic, SELFMAG) &&
			     memcmp(magic, ELFMAG, SELFMAG) != 0;
	module->header = is_other_code ? 0 : file_start;
	module->header_hash = module->header ? hash_header(module) : 0;
}

bool mf_module_is_in_place(const struct mf_module *module)
{
	return !module->header || hash_header(module) == module->header_hash;
}

bool mf_module_matches_its_image(const struct mf_module *module)
{
	struct mf_elf_header start;
	if (!module->header)
		return true;
	if (read_start(module, &start) != module->header_hash)
		return false;
	mf_elf_header_parse(&start);
	return !module->file->build_id || !start.build_id.text[0] ||
	       strcmp(module->file->build_id, start.build_id.text) == 0;
}

void mf_modules_note_headers(struct mf_modules *modules)
{
	MF_EACH(entry, &modules->all) {
		struct mf_module *module = *entry;
		uint64_t header_hash = module->mapped && module->header ? hash_header(module) : 0;
		if (header_hash != module->hash_before_listing)
			module->listings_outlasted = 0;
		module->hash_before_listing = header_hash;
	}
}

// The file is read anew, since it may have been written over, and the memory with it.
static bool has_build_id_of_file(const struct mf_module *module, struct mf_elf_header *in_memory)
{
	struct mf_elf_header on_disk;
	mf_elf_header_from_file(&on_disk, module->file->image.fd);
	on_disk.size = MF_MIN(on_disk.size, MF_HASHED_HEADER_SIZE);
	mf_elf_header_parse(&on_disk);
	mf_elf_header_parse(in_memory);
	return strcmp(in_memory->build_id.text, on_disk.build_id.text) == 0;
}

static bool is_hash_of_a_file(const struct mf_modules *modules, uint64_t header_hash)
{
	MF_EACH(file, &modules->files)
		if (header_hash && (*file)->header_hash == header_hash)
			return true;
	return false;
}

static void accept_if_patched(const struct mf_modules *modules, struct mf_module *module)
{
	struct mf_elf_header in_memory;
	uint64_t header_hash = read_start(module, &in_memory);
	module->listings_outlasted = header_hash == module->hash_before_listing ? module->listings_outlasted + 1 : 0;
	if (!module->listings_outlasted)
		return;
	if (!module->file->header_hash || has_build_id_of_file(module, &in_memory) ||
	    (module->listings_outlasted >= LISTINGS_TO_OUTLAST && !is_hash_of_a_file(modules, header_hash)))
		module->header_hash = header_hash;
}

// A rebuilt module that has changed is rebuilt anew by the next refresh.
void mf_modules_accept_patched_headers(struct mf_modules *modules)
{
	MF_EACH(entry, &modules->all) {
		struct mf_module *module = *entry;
		if (module->mapped && module->header && !module->file->is_rebuilt &&
		    module->header_hash != module->hash_before_listing)
			accept_if_patched(modules, module);
	}
}
