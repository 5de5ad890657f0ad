#include "saved/contents.h"

#include "common/cli.h"
#include "common/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAX_SIZE ((size_t)CONTENTS_MAX_MIB << 20)
#define FIRST_CAPACITY (16 << 10)

static char *describe_failure(gzFile file)
{
	int failure = errno;
	int status;
	gzerror(file, &status);
	switch (status) {
	case Z_OK:
		return NULL;
	case Z_ERRNO:
		return alloc_copy(strerror(failure));
	case Z_MEM_ERROR:
		return alloc_copy(strerror(ENOMEM));
	case Z_BUF_ERROR:
		return alloc_copy("it is cut off");
	default:
		return alloc_copy("it is damaged: its gzip data is not sound");
	}
}

// zlib passes on a file that is not compressed.
static char *inflate_all(gzFile file, struct contents *contents)
{
	for (size_t capacity = FIRST_CAPACITY; contents->size <= MAX_SIZE; capacity = MIN(2 * capacity, MAX_SIZE + 1)) {
		contents->bytes = ALLOC_RETRY(realloc(contents->bytes, capacity + 1));
		int got = gzread(file, contents->bytes + contents->size, (unsigned)(capacity - contents->size));
		contents->size += got > 0 ? (size_t)got : 0;
		contents->bytes[contents->size] = '\0';
		if (contents->size < capacity)
			return describe_failure(file);
	}
	return alloc_format("it holds more than %d MiB", CONTENTS_MAX_MIB);
}

// As PowerShell's > writes it.
static char *convert_from_utf16(struct contents *contents)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if (converter == (iconv_t)-1)
		return alloc_copy("it is in UTF-16, for which the C library has no converter here; save it as UTF-8");
	size_t room = contents->size / 2 * 3; // two bytes become at most three
	char *converted = alloc_zeroed(room + 1, 1);
	char *in = contents->bytes;
	char *out = converted;
	bool is_sound = iconv(converter, &in, &contents->size, &out, &room) != (size_t)-1;
	iconv_close(converter);
	free(contents->bytes);
	*contents = (struct contents){ converted, (size_t)(out - converted) };
	return is_sound ? NULL : alloc_copy("it is damaged: it starts as UTF-16, but does not go on so");
}

char *contents_read(int fd, struct contents *ret)
{
	*ret = (struct contents){ 0 };
	gzFile file = ALLOC_RETRY(gzdopen(fd, "rb"));
	char *error = inflate_all(file, ret);
	gzclose_r(file);
	if (error)
		return error;
	if (text_starts_with(ret->bytes, "\xff\xfe") || text_starts_with(ret->bytes, "\xfe\xff"))
		return convert_from_utf16(ret);
	if (text_starts_with(ret->bytes, TEXT_UTF8_MARK)) {
		ret->size -= strlen(TEXT_UTF8_MARK);
		memmove(ret->bytes, ret->bytes + strlen(TEXT_UTF8_MARK), ret->size + 1);
	}
	return NULL;
}
