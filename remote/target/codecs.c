#include "target/codecs.h"

#include "base/util.h"

#include <lz4.h>
#include <unistd.h>

#define MAX_MAGIC_SIZE 6
#define GZIP_WINDOW_BITS (MAX_WBITS + 16) // with gzip's header
// In zstd and lz4 alike, a frame with one of these 16 magic numbers has a size and then data for other programs.
#define SKIPPABLE_MAGIC 0x184d2a50
#define SKIPPABLE_VARIANTS 16
#define LEGACY_LZ4_MAGIC "\x02\x21\x4c\x18"
#define LEGACY_LZ4_BLOCK_SIZE (8 << 20)

static bool start_zstd(union mf_decoder *decoder)
{
	decoder->zstd = ZSTD_createDStream();
	// By default libzstd refuses the large windows of `zstd --long`.
	if (decoder->zstd)
		ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax,
				       ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
	return decoder->zstd != NULL;
}

static enum mf_progress step_zstd(union mf_decoder *decoder, struct mf_flow *flow)
{
	ZSTD_inBuffer input = { flow->input, flow->input_size, 0 };
	ZSTD_outBuffer output = { flow->output, flow->output_size, 0 };
	size_t left = ZSTD_decompressStream(decoder->zstd, &output, &input);
	flow->input_size = input.pos;
	flow->output_size = output.pos;
	return ZSTD_isError(left) ? MF_STREAM_FAILED : left ? MF_STREAM_GOES_ON : MF_STREAM_ENDED;
}

static void end_zstd(union mf_decoder *decoder)
{
	ZSTD_freeDStream(decoder->zstd);
}

static bool start_lz4(union mf_decoder *decoder)
{
	return !LZ4F_isError(LZ4F_createDecompressionContext(&decoder->lz4, LZ4F_VERSION));
}

static enum mf_progress step_lz4(union mf_decoder *decoder, struct mf_flow *flow)
{
	size_t left =
		LZ4F_decompress(decoder->lz4, flow->output, &flow->output_size, flow->input, &flow->input_size, NULL);
	return LZ4F_isError(left) ? MF_STREAM_FAILED : left ? MF_STREAM_GOES_ON : MF_STREAM_ENDED;
}

static void end_lz4(union mf_decoder *decoder)
{
	LZ4F_freeDecompressionContext(decoder->lz4);
}

// `lz4 -l` writes the magic number, and then blocks that each start with their size. liblz4 decodes only the blocks.
struct mf_legacy_lz4 {
	size_t collected;	// of `packed`
	size_t unpacked, given; // of `plain`
	unsigned char packed[sizeof(uint32_t) + LZ4_COMPRESSBOUND(LEGACY_LZ4_BLOCK_SIZE)];
	char plain[LEGACY_LZ4_BLOCK_SIZE];
};

static bool start_legacy_lz4(union mf_decoder *decoder)
{
	return (decoder->legacy_lz4 = mf_calloc(1, sizeof *decoder->legacy_lz4)) != NULL;
}

// The size of the block or magic number that is being collected, as far as that is known yet.
static size_t size_of_legacy_piece(const struct mf_legacy_lz4 *lz4)
{
	bool has_size =
		lz4->collected >= sizeof(uint32_t) && memcmp(lz4->packed, LEGACY_LZ4_MAGIC, sizeof(uint32_t)) != 0;
	return sizeof(uint32_t) + (has_size ? (uint32_t)mf_load_int32(lz4->packed) : 0);
}

static bool unpack_legacy_piece(struct mf_legacy_lz4 *lz4)
{
	int packed_size = (int)(lz4->collected - sizeof(uint32_t));
	int size = packed_size ? LZ4_decompress_safe((char *)lz4->packed + sizeof(uint32_t), lz4->plain, packed_size,
						     sizeof lz4->plain) :
				 0;
	lz4->unpacked = (size_t)MF_MAX(size, 0);
	lz4->collected = lz4->given = 0;
	return size >= 0;
}

static enum mf_progress step_legacy_lz4(union mf_decoder *decoder, struct mf_flow *flow)
{
	struct mf_legacy_lz4 *lz4 = decoder->legacy_lz4;
	if (size_of_legacy_piece(lz4) > sizeof lz4->packed)
		return MF_STREAM_FAILED;
	size_t wanted = lz4->given < lz4->unpacked ? 0 : size_of_legacy_piece(lz4) - lz4->collected;
	flow->input_size = MF_MIN(flow->input_size, wanted);
	memcpy(lz4->packed + lz4->collected, flow->input, flow->input_size);
	lz4->collected += flow->input_size;
	if (lz4->collected == size_of_legacy_piece(lz4) && !unpack_legacy_piece(lz4))
		return MF_STREAM_FAILED;
	flow->output_size = MF_MIN(flow->output_size, lz4->unpacked - lz4->given);
	memcpy(flow->output, lz4->plain + lz4->given, flow->output_size);
	lz4->given += flow->output_size;
	return lz4->collected || lz4->given < lz4->unpacked ? MF_STREAM_GOES_ON : MF_STREAM_MAY_END;
}

static void end_legacy_lz4(union mf_decoder *decoder)
{
	free(decoder->legacy_lz4);
}

static bool start_xz(union mf_decoder *decoder)
{
	decoder->xz = (lzma_stream)LZMA_STREAM_INIT;
	return lzma_stream_decoder(&decoder->xz, UINT64_MAX, 0) == LZMA_OK;
}

static bool start_lzma(union mf_decoder *decoder)
{
	decoder->xz = (lzma_stream)LZMA_STREAM_INIT;
	return lzma_alone_decoder(&decoder->xz, UINT64_MAX) == LZMA_OK;
}

static enum mf_progress step_xz(union mf_decoder *decoder, struct mf_flow *flow)
{
	lzma_stream *xz = &decoder->xz;
	xz->next_in = flow->input;
	xz->avail_in = flow->input_size;
	xz->next_out = flow->output;
	xz->avail_out = flow->output_size;
	lzma_ret result = lzma_code(xz, LZMA_RUN);
	flow->input_size -= xz->avail_in;
	flow->output_size -= xz->avail_out;
	return result == LZMA_STREAM_END ? MF_STREAM_ENDED : result == LZMA_OK ? MF_STREAM_GOES_ON : MF_STREAM_FAILED;
}

static void end_xz(union mf_decoder *decoder)
{
	lzma_end(&decoder->xz);
}

static bool start_gzip(union mf_decoder *decoder)
{
	decoder->gzip = (z_stream){ 0 };
	return inflateInit2(&decoder->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static enum mf_progress step_gzip(union mf_decoder *decoder, struct mf_flow *flow)
{
	z_stream *gzip = &decoder->gzip;
	gzip->next_in = flow->input;
	gzip->avail_in = (uInt)flow->input_size;
	gzip->next_out = flow->output;
	gzip->avail_out = (uInt)flow->output_size;
	int result = inflate(gzip, Z_NO_FLUSH);
	flow->input_size -= gzip->avail_in;
	flow->output_size -= gzip->avail_out;
	return result == Z_STREAM_END ? MF_STREAM_ENDED : result == Z_OK ? MF_STREAM_GOES_ON : MF_STREAM_FAILED;
}

static void end_gzip(union mf_decoder *decoder)
{
	inflateEnd(&decoder->gzip);
}

static const struct mf_codec codecs[] = {
	{ "\x28\xb5\x2f\xfd", start_zstd, step_zstd, end_zstd },
	{ "\x04\x22\x4d\x18", start_lz4, step_lz4, end_lz4 },
	{ LEGACY_LZ4_MAGIC, start_legacy_lz4, step_legacy_lz4, end_legacy_lz4 },
	{ "\xfd\x37\x7a\x58\x5a", start_xz, step_xz, end_xz },
	{ "\x1f\x8b", start_gzip, step_gzip, end_gzip },
};

static const struct mf_codec lzma_codec = { NULL, start_lzma, step_xz, end_xz };

// pzstd starts its files with such a frame.
static off_t pass_skippable_frames(int fd)
{
	off_t offset = 0;
	struct {
		uint32_t magic, size;
	} header;
	while (pread(fd, &header, sizeof header, offset) == sizeof header &&
	       header.magic - SKIPPABLE_MAGIC < SKIPPABLE_VARIANTS)
		offset += (off_t)sizeof header + header.size;
	return offset;
}

const struct mf_codec *mf_codec_of_file(int fd)
{
	// `xz --format=lzma` writes no magic number. All its presets start alike, with their settings.
	static const char lzma_start[] = { 0x5d, 0, 0 };
	char magic[MAX_MAGIC_SIZE + 1] = { 0 };
	if (pread(fd, magic, MAX_MAGIC_SIZE, pass_skippable_frames(fd)) <= 0)
		return NULL;
	MF_EACH_IN(codec, codecs)
		if (mf_starts_with(magic, codec->magic))
			return codec;
	return memcmp(magic, lzma_start, sizeof lzma_start) == 0 ? &lzma_codec : NULL;
}
