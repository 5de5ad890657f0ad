#include "target/core.h"

#include "target/files.h"
#include "target/unpack.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_NOTES_SIZE (1024 * MF_MIB)

// Gives 0 if nothing at `address` was dumped, or it lies beyond the end of a core that was cut short.
static size_t read_dumped(struct mf_frozen *frozen, uint64_t address, void *buffer, size_t size)
{
	const struct mf_core *core = (struct mf_core *)frozen;
	const struct mf_core_segment *segment = mf_span_find(&core->segments, address);
	if (!segment)
		return 0;
	return mf_read_file_at(core->fd, buffer, MF_MIN(size, segment->span.end - address),
			       segment->offset + (address - segment->span.start));
}

// A core leaves out file-backed pages that were never written to, so those are read from the mapped file.
static size_t read_piece(struct mf_core *core, uint64_t address, void *buffer, size_t size)
{
	if (mf_span_find(&core->segments, address))
		return read_dumped(&core->frozen, address, buffer, size);
	const struct mf_mapping *mapping = mf_mappings_find(&core->frozen.target.mappings, address);
	if (!mapping || !mapping->inode)
		return 0;
	size = MF_MIN(size, mapping->span.end - address);
	size_t length = mf_read_file_at(mf_frozen_file(&core->frozen, mapping), buffer, size,
					mapping->offset + (address - mapping->span.start));
	// The last page of a file is filled up with zeros.
	size_t padding = length ? MF_MIN(size - length, -(address + length) % MF_PAGE_SIZE) : 0;
	memset((char *)buffer + length, 0, padding);
	return length + padding;
}

static void read_all(struct mf_target *target, struct mf_read *reads, size_t count)
{
	for (struct mf_read *read = reads; read < reads + count; read++) {
		size_t length = 1;
		for (read->done = 0; read->done < read->size && length; read->done += length)
			length = read_piece((struct mf_core *)target, read->address + read->done,
					    (char *)read->buffer + read->done, read->size - read->done);
	}
}

static struct mf_error *list_mappings(struct mf_target *target, struct mf_mappings *ret)
{
	struct mf_core *core = (struct mf_core *)target;
	return mf_frozen_parse_mappings(&core->frozen, mf_strdup(core->mappings.items), ret);
}

static bool identify(struct mf_target *target, struct mf_identity *ret)
{
	*ret = ((struct mf_core *)target)->notes.identity;
	return true;
}

static bool is_executable(const struct mf_core *core, const char *path)
{
	struct mf_mappings mappings;
	char *text = mf_strdup(core->mappings.items);
	if (!text || !mf_mappings_parse(text, &mappings))
		return false;
	bool found = false;
	MF_EACH(mapping, &mappings.list)
		found |= mf_span_holds(mapping->span, core->notes.entry_point) && strcmp(mapping->path, path) == 0;
	mf_mappings_free(&mappings);
	return found;
}

static const char *find_file(struct mf_frozen *frozen, const char *path, unsigned index)
{
	const struct mf_core *core = (struct mf_core *)frozen;
	return core->executable && !index && is_executable(core, path) ? core->executable : NULL;
}

static void close_core(struct mf_frozen *frozen)
{
	struct mf_core *core = (struct mf_core *)frozen;
	if (core->fd >= 0)
		close(core->fd);
	mf_vec_free(&core->segments);
	mf_vec_free(&core->notes.threads);
	mf_vec_free(&core->command);
	mf_vec_free(&core->mappings);
	free(core->executable);
	mf_frozen_deinit(frozen);
	free(core);
}

static struct mf_error *read_header(const struct mf_core *core, const char *path, Elf64_Ehdr *header,
				    uint64_t *segment_count)
{
	size_t size = mf_read_file_at(core->fd, header, sizeof *header, 0);
	if (size < SELFMAG || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return mf_error_new(MF_BAD_DATA, "%s is not a core file: it is %s", path,
				    size ? "not in the ELF format" : "empty");
	if (size < sizeof *header)
		return mf_error_new(MF_BAD_DATA, "%s is cut short inside its header", path);
	if (header->e_type != ET_CORE)
		return mf_error_new(MF_BAD_DATA, "%s is not a core file, but a program, library or object file", path);
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != MF_ELF_MACHINE)
		return mf_error_new(MF_UNSUPPORTED,
				    "%s is not the core of a " MF_CPU_NAME " program, the only kind supported", path);
	// The header has only 16 bits for the segment count. A larger count is in the first section header.
	Elf64_Shdr extension;
	*segment_count = header->e_phnum;
	if (header->e_phnum == PN_XNUM &&
	    mf_read_file_at(core->fd, &extension, sizeof extension, header->e_shoff) == sizeof extension)
		*segment_count = extension.sh_info;
	return NULL;
}

static bool add_notes(struct mf_core *core, const Elf64_Phdr *segment, uint64_t file_size, FILE *mappings)
{
	size_t size = segment->p_offset < file_size ?
			      MF_MIN(segment->p_filesz, MF_MIN(file_size - segment->p_offset, MAX_NOTES_SIZE)) :
			      0;
	unsigned char *bytes = mf_malloc(size + 1);
	bool stored = bytes && mf_core_notes_parse(&core->notes, bytes,
						   mf_read_file_at(core->fd, bytes, size, segment->p_offset), mappings);
	free(bytes);
	return stored;
}

static bool add_memory(struct mf_core *core, const Elf64_Phdr *segment, FILE *mappings)
{
	fprintf(mappings, "%" PRIx64 "-%" PRIx64 " r%c%cp 0 0:0 0\n", segment->p_vaddr,
		segment->p_vaddr + segment->p_memsz, segment->p_flags & PF_W ? 'w' : '-',
		segment->p_flags & PF_X ? 'x' : '-');
	struct mf_core_segment dumped = { { segment->p_vaddr, segment->p_vaddr + segment->p_filesz },
					  segment->p_offset };
	return !segment->p_filesz || mf_vec_push(&core->segments, dumped);
}

// Unlike open_memstream, this cannot lose text unnoticed when memory runs out.
static ssize_t add_mappings_text(void *cookie, const char *text, size_t size)
{
	struct mf_core *core = cookie;
	if (!size || !mf_vec_reserve(&core->mappings, core->mappings.count + size))
		return 0;
	memcpy(core->mappings.items + core->mappings.count, text, size);
	core->mappings.count += size;
	return (ssize_t)size;
}

static struct mf_error *read_segments(struct mf_core *core, const char *path)
{
	Elf64_Ehdr header;
	uint64_t count = 0;
	struct stat status;
	struct mf_error *error = read_header(core, path, &header, &count);
	FILE *mappings = error || fstat(core->fd, &status) != 0 ?
				 NULL :
				 fopencookie(core, "w", (cookie_io_functions_t){ .write = add_mappings_text });
	if (!mappings)
		return error ? error : mf_error_os(errno, "read the core");
	uint64_t size = (uint64_t)status.st_size;
	uint64_t full_size = header.e_phoff + count * sizeof(Elf64_Phdr);
	bool stored = true;
	Elf64_Phdr segment;
	for (uint64_t i = 0;
	     stored && i < count &&
	     mf_read_file_at(core->fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) == sizeof segment;
	     i++) {
		full_size = MF_MAX(full_size, segment.p_offset + segment.p_filesz);
		if (segment.p_type == PT_NOTE)
			stored = add_notes(core, &segment, size, mappings);
		else if (segment.p_type == PT_LOAD)
			stored = add_memory(core, &segment, mappings);
	}
	if (fclose(mappings) != 0 || !stored || !mf_vec_push(&core->mappings, '\0'))
		return mf_error_no_memory();
	mf_span_sort(&core->segments);

	if (!core->notes.threads.count && size < full_size)
		return mf_error_new(MF_BAD_DATA,
				    "%s is cut short at %" PRIu64 " of %" PRIu64
				    " bytes, before the registers of its threads",
				    path, size, full_size);
	if (!core->notes.threads.count)
		return mf_error_new(MF_BAD_DATA, "%s is damaged: it has the registers of no thread", path);
	if (size < full_size)
		mf_notice(core->frozen.notices,
			  "%s is cut short at %" PRIu64 " of %" PRIu64 " bytes, so some memory is missing, which may "
			  "include stacks; see `ulimit -c`, and ProcessSizeMax in coredump.conf",
			  path, size, full_size);
	if (!core->notes.lists_files)
		mf_notice(core->frozen.notices, "%s does not list its mapped files, so no code can be named or unwound",
			  path);
	return NULL;
}

static bool split_command(struct mf_core *core)
{
	char *rest = core->notes.command[0] ? core->notes.command : core->notes.name;
	for (char *word; (word = strsep(&rest, " "));)
		if (*word && !mf_vec_push(&core->command, word))
			return false;
	return mf_vec_push(&core->command, NULL);
}

static struct mf_error *open_root_and_executable(struct mf_core *core, const char *executable, const char *sysroot)
{
	core->frozen.root = open(sysroot ? sysroot : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (core->frozen.root < 0)
		return mf_error_new(MF_OS, "cannot open the directory %s: %s", sysroot ? sysroot : "/",
				    strerror(errno));
	if (!executable)
		return NULL;
	int fd = mf_open_regular(AT_FDCWD, executable);
	if (fd < 0)
		return mf_error_new(MF_OS, "cannot open %s: %s", executable,
				    errno == EINVAL ? "it is not a regular file" : strerror(errno));
	close(fd);
	core->executable = mf_strdup(executable);
	return core->executable ? NULL : mf_error_no_memory();
}

struct mf_error *mf_core_open(const char *path, const char *executable, const char *sysroot, struct mf_notices *notices,
			      struct mf_core **ret)
{
	static const struct mf_target_ops target_ops = {
		.read = read_all,
		.list_mappings = list_mappings,
		.identify = identify,
		.open_mapped_file = mf_frozen_open_mapped_file,
		.open_path = mf_frozen_open_path,
	};
	static const struct mf_frozen_ops frozen_ops = {
		.read_own = read_dumped,
		.find_file = find_file,
		.close = close_core,
		.remedy = "; give the right file with --exe or --sysroot",
	};
	struct mf_core *core = mf_malloc(sizeof *core);
	if (!core)
		return mf_error_no_memory();
	*core = (struct mf_core){ .frozen = { .target = { .ops = &target_ops, .thread_directory = -1 },
					      .ops = &frozen_ops,
					      .notices = notices,
					      .root = -1 },
				  .fd = -1 };
	int fd = -1;
	struct mf_error *error = open_root_and_executable(core, executable, sysroot);
	if (!error && !(error = mf_open_unpacked(path, notices, &fd))) {
		core->fd = fd;
		error = read_segments(core, path);
	}
	if (!error && !split_command(core))
		error = mf_error_no_memory();
	if (error) {
		close_core(&core->frozen);
		return error;
	}
	const struct mf_core_notes *notes = &core->notes;
	core->frozen.target.pid = notes->identity.inner_pid ? notes->identity.inner_pid : notes->threads.items[0].tid;
	core->frozen.target.entry_point = notes->entry_point;
	core->frozen.vdso = notes->vdso;
	core->label = mf_read_core_label(path);
	*ret = core;
	return NULL;
}
