#include "target/unpack.h"

#include "target/codecs.h"
#include "target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHUNK_SIZE MF_MIB

static bool is_zero(const unsigned char *bytes, size_t size)
{
	return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

// Much of a core is zeros, which are left as holes.
static bool write_sparsely(int fd, const unsigned char *bytes, size_t size, uint64_t offset)
{
	for (size_t start = 0; start < size;) {
		size_t end = start;
		while (end < size && !is_zero(bytes + end, MF_MIN(size - end, MF_PAGE_SIZE)))
			end += MF_MIN(size - end, MF_PAGE_SIZE);
		errno = ENOSPC; // for a short write
		if (end > start &&
		    pwrite(fd, bytes + start, end - start, (off_t)(offset + start)) != (ssize_t)(end - start))
			return false;
		start = end + MF_PAGE_SIZE;
	}
	return true;
}

// False, with errno, if the output cannot be written. `buffers` has room for two chunks.
static bool copy(const struct mf_codec *codec, union mf_decoder *decoder, int from, int to, unsigned char *buffers,
		 bool *is_whole)
{
	uint64_t written = 0;
	ssize_t available = 0;
	const unsigned char *next = buffers;
	for (enum mf_progress progress = MF_STREAM_GOES_ON; progress != MF_STREAM_FAILED;) {
		if (!available && (available = read(from, buffers, CHUNK_SIZE)) >= 0)
			next = buffers;
		if (available < 0 || (!available && progress == MF_STREAM_ENDED))
			break;
		// Zeros may pad a stream, and start none.
		if (progress == MF_STREAM_ENDED && !*next) {
			next++;
			available--;
			continue;
		}
		// Parallel compressors write several streams.
		if (progress == MF_STREAM_ENDED) {
			codec->end(decoder);
			if (!MF_ALLOCATING(codec->start(decoder)))
				break;
		}
		struct mf_flow flow = { next, (size_t)available, buffers + CHUNK_SIZE, CHUNK_SIZE };
		MF_ALLOCATING((progress = codec->step(decoder, &flow)) != MF_STREAM_FAILED);
		*is_whole = progress == MF_STREAM_ENDED || progress == MF_STREAM_MAY_END;
		if (progress == MF_STREAM_FAILED || (!flow.input_size && !flow.output_size))
			break;
		if (!write_sparsely(to, flow.output, flow.output_size, written))
			return false;
		written += flow.output_size;
		next += flow.input_size;
		available -= (ssize_t)flow.input_size;
	}
	return ftruncate(to, (off_t)written) == 0;
}

static int create_temporary(const char *directory)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/mixedframes-XXXXXX", directory);
	int fd = mf_opened(mkostemp(path, O_CLOEXEC));
	if (fd >= 0)
		unlink(path);
	return fd;
}

static struct mf_error *unpack(const struct mf_codec *codec, int from, const char *path, struct mf_notices *notices,
			       int *ret)
{
	const char *directory = secure_getenv("TMPDIR");
	directory = directory && *directory ? directory : "/var/tmp";
	union mf_decoder decoder;
	unsigned char *buffers = mf_malloc(2 * CHUNK_SIZE);
	if (!buffers || !codec->start(&decoder)) {
		free(buffers);
		return mf_error_no_memory();
	}
	struct mf_error *error = NULL;
	bool is_whole = false;
	*ret = create_temporary(directory);
	if (*ret < 0 || !copy(codec, &decoder, from, *ret, buffers, &is_whole))
		error = mf_error_new(MF_OS, "cannot unpack %s into %s: %s; set TMPDIR to a directory with room", path,
				     directory, strerror(errno));
	else if (!is_whole && lseek(*ret, 0, SEEK_END) == 0)
		error = mf_error_new(MF_BAD_DATA,
				     "none of %s could be unpacked: it is damaged or cut short, or needs a dictionary",
				     path);
	else if (!is_whole)
		mf_notice(notices, "%s is damaged or cut short, and only its start could be unpacked", path);
	if (error && *ret >= 0)
		close(*ret);
	codec->end(&decoder);
	free(buffers);
	return error;
}

struct mf_error *mf_open_unpacked(const char *path, struct mf_notices *notices, int *ret)
{
	int fd = mf_open_regular(AT_FDCWD, path);
	if (fd < 0)
		return mf_error_new(errno == EACCES ? MF_DENIED : MF_OS, "cannot open %s: %s", path,
				    errno == EINVAL ? "it is not a regular file" : strerror(errno));
	const struct mf_codec *codec = mf_codec_of_file(fd);
	if (codec) {
		struct mf_error *error = unpack(codec, fd, path, notices, ret);
		close(fd);
		return error;
	}
	*ret = fd;
	return NULL;
}
