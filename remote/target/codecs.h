// codecs.h: the decoders of compressed files, each behind the same three functions.
#pragma once

#include <lz4frame.h>
#include <lzma.h>
#include <stdbool.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

// A step consumes some of the input and gives some output, and sets each size to how much.
struct mf_flow {
	const unsigned char *input;
	size_t input_size;
	unsigned char *output;
	size_t output_size;
};

// MF_STREAM_MAY_END is for a format that does not mark its end.
enum mf_progress { MF_STREAM_FAILED, MF_STREAM_GOES_ON, MF_STREAM_MAY_END, MF_STREAM_ENDED };

union mf_decoder {
	ZSTD_DStream *zstd;
	LZ4F_dctx *lz4;
	struct mf_legacy_lz4 *legacy_lz4;
	lzma_stream xz;
	z_stream gzip;
};

struct mf_codec {
	const char *magic; // up to its first NUL
	bool (*start)(union mf_decoder *decoder);
	enum mf_progress (*step)(union mf_decoder *decoder, struct mf_flow *flow);
	void (*end)(union mf_decoder *decoder);
};

// NULL if the file is in no compressed format that we know.
const struct mf_codec *mf_codec_of_file(int fd);
