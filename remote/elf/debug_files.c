#include "elf/debug_files.h"

#include "target/elf_header.h"
#include "target/files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_EMBEDDED_SIZE (256 * MF_MIB)
#define CHECKSUM_CHUNK (16 * MF_KIB)
#define MAX_HASTY_CHECKSUM (4 * MF_MIB) // a few milliseconds

static bool open_with_build_id(int fd, struct mf_build_id wanted, struct mf_image *ret)
{
	if (!mf_image_open_fd(ret, fd))
		return false;
	if (wanted.text[0] && strcmp(mf_build_id_of(ret->elf).text, wanted.text) == 0)
		return true;
	mf_image_close(ret);
	return false;
}

static uLong checksum_of(int fd)
{
	unsigned char chunk[CHECKSUM_CHUNK];
	uLong checksum = crc32(0, NULL, 0);
	ssize_t size;
	for (off_t offset = 0; (size = pread(fd, chunk, sizeof chunk, offset)) > 0; offset += size)
		checksum = crc32(checksum, chunk, (uInt)size);
	return checksum;
}

static bool open_with_checksum(int fd, uint32_t wanted, bool in_haste, struct mf_image *ret)
{
	if (!mf_image_open_fd(ret, fd))
		return false;
	GElf_Shdr header;
	bool can_wait = in_haste && lseek(fd, 0, SEEK_END) > (off_t)MAX_HASTY_CHECKSUM &&
			!mf_image_section(ret, ".debug_frame", &header);
	if (!can_wait && checksum_of(fd) == wanted)
		return true;
	mf_image_close(ret);
	return false;
}

static bool search_by_build_id(struct mf_target *target, struct mf_build_id id, struct mf_image *ret)
{
	if (!id.text[0])
		return false;
	char path[PATH_MAX];
	snprintf(path, sizeof path, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id.text, id.text + 2);
	// Our own debug directory serves too: containers rarely have debug files, and the build id proves the match.
	return open_with_build_id(target->ops->open_path(target, path, 0), id, ret) ||
	       open_with_build_id(mf_open_regular(AT_FDCWD, path), id, ret);
}

// Opens `prefix`, the directory of `path`, `infix` and `name`, joined.
static int open_beside(struct mf_target *target, const char *prefix, const char *path, const char *infix,
		       const char *name)
{
	const char *slash = strrchr(path, '/');
	char joined[PATH_MAX];
	if (!slash || snprintf(joined, sizeof joined, "%s%.*s/%s%s", prefix, (int)(slash - path), path, infix, name) >=
			      (int)sizeof joined)
		return -1;
	return target->ops->open_path(target, joined, 0);
}

bool mf_open_debug_file(struct mf_target *target, const struct mf_image *stripped, const char *path, bool in_haste,
			struct mf_image *ret)
{
	struct mf_build_id id = mf_build_id_of(stripped->elf);
	if (search_by_build_id(target, id, ret))
		return true;

	static const struct {
		const char *prefix, *infix;
	} directories[] = { { "", "" }, { "", ".debug/" }, { DEBUG_DIRECTORY, "" } };
	GElf_Word checksum;
	const char *link = MF_ALLOCATING(dwelf_elf_gnu_debuglink(stripped->elf, &checksum));
	for (size_t i = 0; link && i < MF_COUNT(directories); i++) {
		// A link with the file's own name means a file in one of the other directories.
		if (i == 0 && strcmp(link, basename(path)) == 0)
			continue;
		int fd = open_beside(target, directories[i].prefix, path, directories[i].infix, link);
		if (id.text[0] ? open_with_build_id(fd, id, ret) : open_with_checksum(fd, checksum, in_haste, ret))
			return true;
	}
	return false;
}

bool mf_open_supplementary_file(struct mf_target *target, const char *path, const char *link, const void *build_id,
				size_t build_id_size, struct mf_image *ret)
{
	struct mf_build_id id = mf_build_id_spell(build_id, (ssize_t)build_id_size);
	int fd = link[0] == '/' ? target->ops->open_path(target, link, 0) : open_beside(target, "", path, "", link);
	return open_with_build_id(fd, id, ret) || search_by_build_id(target, id, ret);
}

bool mf_open_embedded_debug_file(const struct mf_image *stripped, struct mf_image *ret)
{
	GElf_Shdr header;
	const Elf_Data *packed = mf_image_section_data(stripped, ".gnu_debugdata", &header);
	lzma_stream stream = LZMA_STREAM_INIT;
	if (!packed || !MF_ALLOCATING(lzma_stream_decoder(&stream, MAX_EMBEDDED_SIZE, 0) == LZMA_OK))
		return false;
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;

	MF_VEC(unsigned char) plain = { 0 };
	lzma_ret status = LZMA_OK;
	while (status == LZMA_OK && plain.count < MAX_EMBEDDED_SIZE &&
	       mf_vec_reserve(&plain, plain.count + MF_PAGE_SIZE)) {
		stream.next_out = plain.items + plain.count;
		stream.avail_out = plain.capacity - plain.count;
		status = lzma_code(&stream, LZMA_FINISH);
		plain.count = stream.total_out;
	}
	lzma_end(&stream);
	mf_add_allocation_failures(status == LZMA_MEM_ERROR);
	if (status == LZMA_STREAM_END)
		return mf_image_open_bytes(ret, plain.items, plain.count);
	mf_vec_free(&plain);
	return false;
}
