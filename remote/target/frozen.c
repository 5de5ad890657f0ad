#include "target/frozen.h"

#include "target/elf_header.h"
#include "target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_CANDIDATES 16

void mf_frozen_deinit(struct mf_frozen *frozen)
{
	MF_EACH(file, &frozen->files) {
		if (file->fd >= 0)
			close(file->fd);
		free(file->path);
		free(file->problem);
	}
	mf_vec_free(&frozen->files);
	mf_map_free(&frozen->numbers, NULL);
	mf_mappings_free(&frozen->target.mappings);
	if (frozen->root >= 0)
		close(frozen->root);
}

MF_PRINTF(2) static void set_problem(struct mf_frozen_file *file, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	if (!file->problem)
		file->problem = mf_format_list(format, arguments);
	va_end(arguments);
}

// Without a build id, the file's first page has to equal the mapped page. If the target lacks even that page, nothing
// speaks against the file.
static void keep_if_same(struct mf_frozen_file *file, const struct mf_elf_header *mapped, int fd, const char *candidate)
{
	if (fd < 0)
		return;
	struct mf_elf_header found;
	mf_elf_header_from_file(&found, fd);
	if (mapped->build_id.text[0] ? strcmp(mapped->build_id.text, found.build_id.text) == 0 :
				       !mapped->is_elf || mf_elf_header_is_mapped_as(&found, fd, mapped)) {
		file->fd = fd;
		return;
	}
	close(fd);
	if (mapped->build_id.text[0])
		set_problem(file, "%s does not match: its build id is %s, and the process had %s", candidate,
			    found.build_id.text[0] ? found.build_id.text : "missing", mapped->build_id.text);
	else
		set_problem(file, "%s does not match the file that the process had", candidate);
}

static void read_mapped_header(struct mf_frozen *frozen, const struct mf_frozen_file *file, struct mf_elf_header *ret)
{
	ret->size = file->header ? frozen->ops->read_own(frozen, file->header, ret->bytes, sizeof ret->bytes) : 0;
	mf_elf_header_parse(ret);
}

static void find(struct mf_frozen *frozen, struct mf_frozen_file *file)
{
	struct mf_elf_header mapped;
	read_mapped_header(frozen, file, &mapped);
	const char *candidate;
	for (unsigned index = 0;
	     file->fd < 0 && index < MAX_CANDIDATES && (candidate = frozen->ops->find_file(frozen, file->path, index));
	     index++)
		keep_if_same(file, &mapped, mf_open_regular(AT_FDCWD, candidate), candidate);
	bool was_named_wrongly = file->problem && frozen->ops->remedy;
	if (file->fd < 0)
		keep_if_same(file, &mapped, mf_frozen_open_path(&frozen->target, file->path, 0), file->path);
	if (file->fd < 0 && mapped.build_id.text[0]) {
		char link[PATH_MAX];
		snprintf(link, sizeof link, "/usr/lib/debug/.build-id/%.2s/%s", mapped.build_id.text,
			 mapped.build_id.text + 2);
		keep_if_same(file, &mapped, mf_frozen_open_path(&frozen->target, link, 0), link);
	}
	if (was_named_wrongly && file->fd >= 0)
		mf_notice(frozen->notices, "%s; %s is used instead", file->problem, file->path);
	if (file->fd < 0 && file->problem && !strstr(file->problem, file->path)) {
		char *complaint = file->problem;
		file->problem = NULL;
		set_problem(file, "%s is missing, and %s", file->path, complaint);
		free(complaint);
	}
	set_problem(file, "%s is missing%s%s", file->path, mapped.build_id.text[0] ? "; its build id is " : "",
		    mapped.build_id.text);
}

int mf_frozen_file(struct mf_frozen *frozen, const struct mf_mapping *mapping)
{
	if (!mapping->inode || mapping->inode > frozen->files.count)
		return -1;
	struct mf_frozen_file *file = &frozen->files.items[mapping->inode - 1];
	if (!file->tried) {
		file->tried = true;
		find(frozen, file);
	}
	return file->fd;
}

int mf_frozen_open_mapped_file(struct mf_target *target, const struct mf_mapping *mapping)
{
	struct mf_frozen *frozen = (struct mf_frozen *)target;
	int fd = mf_frozen_file(frozen, mapping);
	if (fd >= 0)
		return mf_opened(fcntl(fd, F_DUPFD_CLOEXEC, 0));
	const char *problem = frozen->files.items[mapping->inode - 1].problem;
	mf_notice(frozen->notices, "%s, so its code cannot be unwound%s", problem ? problem : mapping->path,
		  frozen->ops->remedy ? frozen->ops->remedy : "");
	errno = 0;
	return -1;
}

int mf_frozen_open_path(struct mf_target *target, const char *path, int flags)
{
	const struct mf_frozen *frozen = (struct mf_frozen *)target;
	errno = ENOENT;
	return frozen->root < 0 ? -1 : mf_open_in_root(frozen->root, path, flags);
}

static bool number_file(struct mf_frozen *frozen, struct mf_mapping *mapping)
{
	// A path whose hash is taken moves on to the next hash.
	uint64_t hash = mf_hash_bytes(mapping->path, strlen(mapping->path));
	size_t index;
	while ((index = (uintptr_t)mf_map_get(&frozen->numbers, hash)) &&
	       strcmp(frozen->files.items[index - 1].path, mapping->path) != 0)
		hash++;
	if (!index) {
		struct mf_frozen_file file = { .path = mf_strdup(mapping->path), .fd = -1 };
		if (!file.path || !mf_vec_push(&frozen->files, file)) {
			free(file.path);
			return false;
		}
		index = frozen->files.count;
		if (!mf_map_put(&frozen->numbers, hash, (void *)index))
			return false;
	}
	mapping->inode = index;
	frozen->files.items[index - 1].has_known_rights |= !mapping->has_unknown_rights;
	if (!mapping->offset && !frozen->files.items[index - 1].tried)
		frozen->files.items[index - 1].header = mapping->span.start;
	return true;
}

// GDB's gcore leaves out all trace of a mapping that was never written to.
static void copy_rights_from_file(struct mf_frozen *frozen, struct mf_mapping *mapping, bool lists_rights,
				  uint64_t page_size)
{
	struct mf_elf_header header;
	const struct mf_frozen_file *file = &frozen->files.items[mapping->inode - 1];
	read_mapped_header(frozen, file, &header);
	// Loading a library writes to it, so a file that has left no trace is none. Opening all such could take long.
	if (!header.size && (file->has_known_rights || !lists_rights))
		mf_elf_header_from_file(&header, mf_frozen_file(frozen, mapping));
	bool needs_file = mf_elf_header_lacks_segments(&header);
	int fd = needs_file ? mf_frozen_file(frozen, mapping) : -1;
	struct mf_span mapped = { mapping->offset, mapping->offset + mf_span_size(mapping->span) };
	// Taking it all for code has a missing file reported.
	mapping->executable = (needs_file && fd < 0) || mf_elf_header_has_code_in(&header, fd, mapped, page_size);
}

// By address. At equal addresses, the line that names a file comes before the line that gives the rights.
static int compare_mappings(const void *left, const void *right)
{
	const struct mf_mapping *a = left;
	const struct mf_mapping *b = right;
	int order = mf_span_compare(a, b);
	return order ? order : b->has_unknown_rights - a->has_unknown_rights;
}

static void merge_lines(struct mf_mappings *mappings)
{
	mf_vec_sort(&mappings->list, compare_mappings);
	size_t kept = 0;
	MF_EACH(mapping, &mappings->list) {
		struct mf_mapping *last = kept ? &mappings->list.items[kept - 1] : NULL;
		if (!last || mapping->span.start >= last->span.end) {
			mappings->list.items[kept++] = *mapping;
		} else if (last->has_unknown_rights && !mapping->has_unknown_rights &&
			   mapping->span.start == last->span.start) {
			last->writable = mapping->writable;
			last->executable = mapping->executable;
			last->has_unknown_rights = false;
		}
	}
	mappings->list.count = kept;
}

struct mf_error *mf_frozen_parse_mappings(struct mf_frozen *frozen, char *text, struct mf_mappings *ret)
{
	if (!text || !mf_mappings_parse(text, ret))
		return mf_error_no_memory();
	merge_lines(ret);
	bool lists_rights = false;
	MF_EACH(mapping, &ret->list) {
		lists_rights |= !mapping->has_unknown_rights;
		mapping->device = mapping->inode = 0;
		if (mapping->span.start == frozen->vdso) {
			mapping->path = "[vdso]";
			mapping->executable = true;
		} else if (mapping->path[0] == '/' && !number_file(frozen, mapping)) {
			mf_mappings_free(ret);
			return mf_error_no_memory();
		}
	}
	uint64_t page_size = mf_mappings_page_size(ret);
	MF_EACH(mapping, &ret->list)
		if (mapping->has_unknown_rights && mapping->inode)
			copy_rights_from_file(frozen, mapping, lists_rights, page_size);
	return NULL;
}
