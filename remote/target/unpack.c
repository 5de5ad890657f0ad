#include "target/unpack.h"

#include "target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define CHUNK_SIZE MF_MIB
#define MAX_MAGIC_SIZE 6
#define GZIP_WINDOW_BITS (MAX_WBITS + 16) // with gzip's header

// A step consumes some of the input and gives some output, and sets each size to how much.
struct flow {
	const unsigned char *input;
	size_t input_size;
	unsigned char *output;
	size_t output_size;
};

enum progress { FAILED, GOES_ON, ENDED };

union decoder {
	ZSTD_DStream *zstd;
	LZ4F_dctx *lz4;
	lzma_stream xz;
	z_stream gzip;
};

static bool start_zstd(union decoder *decoder)
{
	return (decoder->zstd = ZSTD_createDStream()) != NULL;
}

static enum progress step_zstd(union decoder *decoder, struct flow *flow)
{
	ZSTD_inBuffer input = { flow->input, flow->input_size, 0 };
	ZSTD_outBuffer output = { flow->output, flow->output_size, 0 };
	size_t left = ZSTD_decompressStream(decoder->zstd, &output, &input);
	flow->input_size = input.pos;
	flow->output_size = output.pos;
	return ZSTD_isError(left) ? FAILED : left ? GOES_ON : ENDED;
}

static void end_zstd(union decoder *decoder)
{
	ZSTD_freeDStream(decoder->zstd);
}

static bool start_lz4(union decoder *decoder)
{
	return !LZ4F_isError(LZ4F_createDecompressionContext(&decoder->lz4, LZ4F_VERSION));
}

static enum progress step_lz4(union decoder *decoder, struct flow *flow)
{
	size_t left =
		LZ4F_decompress(decoder->lz4, flow->output, &flow->output_size, flow->input, &flow->input_size, NULL);
	return LZ4F_isError(left) ? FAILED : left ? GOES_ON : ENDED;
}

static void end_lz4(union decoder *decoder)
{
	LZ4F_freeDecompressionContext(decoder->lz4);
}

static bool start_xz(union decoder *decoder)
{
	decoder->xz = (lzma_stream)LZMA_STREAM_INIT;
	return lzma_stream_decoder(&decoder->xz, UINT64_MAX, 0) == LZMA_OK;
}

static enum progress step_xz(union decoder *decoder, struct flow *flow)
{
	lzma_stream *xz = &decoder->xz;
	xz->next_in = flow->input;
	xz->avail_in = flow->input_size;
	xz->next_out = flow->output;
	xz->avail_out = flow->output_size;
	lzma_ret result = lzma_code(xz, LZMA_RUN);
	flow->input_size -= xz->avail_in;
	flow->output_size -= xz->avail_out;
	return result == LZMA_STREAM_END ? ENDED : result == LZMA_OK ? GOES_ON : FAILED;
}

static void end_xz(union decoder *decoder)
{
	lzma_end(&decoder->xz);
}

static bool start_gzip(union decoder *decoder)
{
	decoder->gzip = (z_stream){ 0 };
	return inflateInit2(&decoder->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static enum progress step_gzip(union decoder *decoder, struct flow *flow)
{
	z_stream *gzip = &decoder->gzip;
	gzip->next_in = flow->input;
	gzip->avail_in = (uInt)flow->input_size;
	gzip->next_out = flow->output;
	gzip->avail_out = (uInt)flow->output_size;
	int result = inflate(gzip, Z_NO_FLUSH);
	flow->input_size -= gzip->avail_in;
	flow->output_size -= gzip->avail_out;
	return result == Z_STREAM_END ? ENDED : result == Z_OK ? GOES_ON : FAILED;
}

static void end_gzip(union decoder *decoder)
{
	inflateEnd(&decoder->gzip);
}

static const struct codec {
	const char *magic; // up to its first NUL
	bool (*start)(union decoder *decoder);
	enum progress (*step)(union decoder *decoder, struct flow *flow);
	void (*end)(union decoder *decoder);
} codecs[] = {
	{ "\x28\xb5\x2f\xfd", start_zstd, step_zstd, end_zstd },
	{ "\x04\x22\x4d\x18", start_lz4, step_lz4, end_lz4 },
	{ "\xfd\x37\x7a\x58\x5a", start_xz, step_xz, end_xz },
	{ "\x1f\x8b", start_gzip, step_gzip, end_gzip },
};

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
static bool copy(const struct codec *codec, union decoder *decoder, int from, int to, unsigned char *buffers,
		 bool *is_whole)
{
	uint64_t written = 0;
	ssize_t available = 0;
	const unsigned char *next = buffers;
	for (enum progress progress = GOES_ON; progress != FAILED;) {
		if (!available && (available = read(from, buffers, CHUNK_SIZE)) >= 0)
			next = buffers;
		if (available < 0 || (!available && progress == ENDED))
			break;
		// Parallel compressors write several streams.
		if (progress == ENDED) {
			codec->end(decoder);
			if (!MF_ALLOCATING(codec->start(decoder)))
				break;
		}
		struct flow flow = { next, (size_t)available, buffers + CHUNK_SIZE, CHUNK_SIZE };
		MF_ALLOCATING((progress = codec->step(decoder, &flow)) != FAILED);
		*is_whole = progress == ENDED;
		if (progress == FAILED || (!flow.input_size && !flow.output_size))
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
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

static struct mf_error *unpack(const struct codec *codec, int from, const char *path, struct mf_notices *notices,
			       int *ret)
{
	const char *directory = secure_getenv("TMPDIR");
	directory = directory && *directory ? directory : "/var/tmp";
	union decoder decoder;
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
		error = mf_error_new(MF_BAD_DATA, "%s is damaged or cut short, and none of it could be unpacked", path);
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
	char magic[MAX_MAGIC_SIZE + 1] = { 0 };
	ssize_t size = pread(fd, magic, MAX_MAGIC_SIZE, 0);
	MF_EACH_IN(codec, codecs) {
		if (size > 0 && mf_starts_with(magic, codec->magic)) {
			struct mf_error *error = unpack(codec, fd, path, notices, ret);
			close(fd);
			return error;
		}
	}
	*ret = fd;
	return NULL;
}
