#include "elf/file.h"

#include "elf/debug_files.h"
#include "elf/debuginfod.h"
#include "elf/rebuild.h"
#include "target/elf_header.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <unistd.h>

// The vDSO is a few pages in truth. A damaged core can claim any size, and must not pass for a lack of memory.
#define MAX_VDSO_SIZE MF_MIB

struct mf_file *mf_file_create(struct mf_target *target, struct mf_notices *notices, struct mf_debug_search *search,
			       const struct mf_mapping *mapping)
{
	struct mf_file *file = mf_malloc(sizeof *file);
	char *path = mf_strdup(mapping->path);
	if (!file || !path) {
		free(file);
		free(path);
		return NULL;
	}
	*file = (struct mf_file){
		.target = target,
		.notices = notices,
		.search = search,
		.device = mapping->device,
		.inode = mapping->inode,
		.path = path,
		.name = basename(path),
	};
	return file;
}

void mf_file_destroy(struct mf_file *file)
{
	mf_lines_free(&file->lines);
	dwarf_end(file->supplementary_dwarf);
	MF_EACH_IN(share, file->shares)
		mf_share_release(*share);
	mf_image_close(&file->supplementary);
	mf_image_close(&file->debug);
	mf_image_close(&file->image);
	free(file->build_id);
	free(file->path);
	free(file);
}

static bool is_first_try(bool *tried)
{
	bool first = !*tried;
	*tried = true;
	return first;
}

// The vDSO has no file, but is mapped whole.
static void copy_from_memory(struct mf_file *file, const struct mf_mapping *mapping)
{
	size_t size = mf_span_size(mapping->span);
	void *bytes = size <= MAX_VDSO_SIZE ? mf_malloc(size) : NULL;
	if (bytes && mf_target_read(file->target, mapping->span.start, bytes, size))
		mf_image_open_bytes(&file->image, bytes, size);
	else
		free(bytes);
}

// 0 if the file's start cannot be expected in memory.
static uint64_t hash_header(int fd)
{
	struct mf_elf_header start = { 0 }; // as the rest of a short file's page is
	mf_elf_header_from_file(&start, fd);
	struct mf_span changing = mf_elf_header_changing_part(&start, fd);
	bool is_stable = !mf_span_size(changing) || changing.start >= MF_HASHED_HEADER_SIZE;
	return start.size && is_stable ? mf_hash_bytes(start.bytes, MF_HASHED_HEADER_SIZE) : 0;
}

static void open_from_disk(struct mf_file *file, const struct mf_mapping *mapping, uint64_t header)
{
	int fd = file->target->ops->open_mapped_file(file->target, mapping);
	int reason = fd < 0 ? errno : 0;
	if (mf_image_open_fd(&file->image, fd)) {
		file->header_hash = hash_header(fd);
		return;
	}
	// A file that opens but is no ELF file any more has been cut short or written over.
	file->is_rebuilt = mf_rebuild_image(file->target, header, &file->image);
	const char *result =
		file->is_rebuilt ? "only the names that it exports are known" : "its code cannot be unwound";
	if (reason && mapping->deleted)
		mf_notice(file->notices, "%s was deleted or replaced, so %s; with CAP_SYS_ADMIN we could still read it",
			  file->path, result);
	else if (reason)
		mf_notice(file->notices, "cannot open %s, so %s: %s", file->path, result, strerror(reason));
}

static const char *describe_source(const struct mf_file *file)
{
	if (!file->image.elf)
		return "not read";
	if (file->is_rebuilt)
		return "rebuilt from memory";
	return file->image.fd < 0 ? "copied from memory" : "opened";
}

bool mf_file_open(struct mf_file *file, const struct mf_mapping *mapping, uint64_t header)
{
	if (is_first_try(&file->tried.image)) {
		if (mapping->inode)
			open_from_disk(file, mapping, header);
		else
			copy_from_memory(file, mapping);
		struct mf_build_id id = mf_build_id_of(file->image.elf);
		file->build_id = id.text[0] ? mf_strdup(id.text) : NULL;
		mf_log(&file->notices->log, "%s: %s; build id %s", file->path, describe_source(file),
		       id.text[0] ? id.text : "missing");
	}
	return file->image.elf != NULL;
}

void mf_file_undo_open(struct mf_file *file)
{
	mf_image_close(&file->image);
	free(file->build_id);
	file->build_id = NULL;
	file->tried.image = file->is_rebuilt = false;
}

static const struct mf_image *debug_file(struct mf_file *file)
{
	if (file->image.elf && is_first_try(&file->tried.debug)) {
		bool in_haste = file->search->in_haste;
		file->debug_may_remain =
			!mf_open_debug_file(file->target, &file->image, file->path, in_haste, &file->debug) && in_haste;
		mf_log(&file->notices->log, "%s: %s debug file found", file->path, file->debug.elf ? "a" : "no");
	}
	return &file->debug;
}

const struct mf_image *mf_file_image_with(struct mf_file *file, const char *section)
{
	GElf_Shdr header;
	return mf_image_section(&file->image, section, &header) ? &file->image : debug_file(file);
}

// Left to itself, libdw would look for the supplementary file under our root, and accept any file that it found.
static bool attach_supplementary(struct mf_file *file, Dwarf *dwarf)
{
	const char *link;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id);
	if (id_size <= 0)
		return id_size == 0;
	if (mf_open_supplementary_file(file->target, file->path, link, id, (size_t)id_size, &file->supplementary) ||
	    mf_debuginfod_fetch(&file->search->has_given_up_downloads, mf_build_id_spell(id, id_size).text,
				file->notices, &file->supplementary))
		file->supplementary_dwarf = mf_dwarf_open(&file->supplementary);
	if (!file->supplementary_dwarf) {
		mf_notice(file->notices, "no lines for %s: its debug information needs %s, which was not found",
			  file->path, link);
		return false;
	}
	dwarf_setalt(dwarf, file->supplementary_dwarf);
	return true;
}

void mf_file_prepare_names(struct mf_file *file)
{
	if (!is_first_try(&file->tried.names) || (file->build_id && !mf_debuginfod_is_wanted()) ||
	    mf_file_image_with(file, ".debug_info")->elf)
		return;
	if (file->build_id)
		mf_debuginfod_fetch(&file->search->has_given_up_downloads, file->build_id, file->notices, &file->debug);
	else if (file->debug_may_remain)
		mf_open_debug_file(file->target, &file->image, file->path, false, &file->debug);
}

// libdw reads, and unpacks, every section that it knows. The sections on variables and macros can be half of the DWARF.
static void hide_unneeded_sections(const struct mf_image *image)
{
	static const char *const unneeded[] = { ".debug_loc",	  ".debug_loclists", ".debug_macro",
						".debug_macinfo", ".debug_pubnames", ".debug_aranges" };
	MF_EACH_IN(name, unneeded) {
		GElf_Shdr header;
		Elf_Scn *section = mf_image_section(image, *name, &header);
		header.sh_type = SHT_NOBITS;
		if (section)
			gelf_update_shdr(section, &header);
	}
}

struct mf_lines *mf_file_lines(struct mf_file *file)
{
	if (!is_first_try(&file->tried.lines))
		return &file->lines;
	mf_file_prepare_names(file);
	const struct mf_image *image = mf_file_image_with(file, ".debug_info");
	hide_unneeded_sections(image);
	Dwarf *dwarf = mf_dwarf_open(image);
	if (dwarf && attach_supplementary(file, dwarf))
		mf_lines_init(&file->lines, dwarf);
	else
		dwarf_end(dwarf);
	mf_log(&file->notices->log, "%s: %s", file->path, file->lines.dwarf ? "lines read from DWARF" : "no lines");
	return &file->lines;
}

struct mf_lines *mf_file_local_lines(struct mf_file *file)
{
	if (!mf_file_image_with(file, ".debug_info")->elf)
		return NULL;
	// A supplementary file could still be asked for.
	bool had_given_up = file->search->has_given_up_downloads;
	file->search->has_given_up_downloads = true;
	struct mf_lines *lines = mf_file_lines(file);
	file->search->has_given_up_downloads = had_given_up;
	return lines->dwarf ? lines : NULL;
}
