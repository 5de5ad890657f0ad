#include "dumpfile/lines.h"

#include "common/cli.h"
#include "common/text.h"
#include "dumpfile/record_size.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define BLOCK_SIZE (64 << 10)
#define ESCAPE '\033'

struct splitter {
	line_taker *take;
	void *arg;
	char *line;
	size_t size, capacity;
	bool is_stopped;
	char *error;
};

// JSON has no raw escape character, so a terminal's sequences cannot be a part of a dump.
static size_t remove_colours(char *text, size_t size)
{
	char *kept = memchr(text, ESCAPE, size);
	if (!kept)
		return size;
	const char *end = text + size;
	for (const char *at = kept; at < end; at++) {
		if (at[0] == ESCAPE && at[1] == '[')
			at += 2 + strspn(at + 2, "0123456789;?"); // and the loop skips the final letter
		else
			*kept++ = *at;
	}
	return (size_t)(kept - text);
}

static void end_line(struct splitter *splitter)
{
	char *text = splitter->line;
	text[splitter->size] = '\0';
	text += text_starts_with(text, TEXT_UTF8_MARK) ? strlen(TEXT_UTF8_MARK) : 0;
	size_t size = remove_colours(text, splitter->size - (size_t)(text - splitter->line));
	while (size && text[size - 1] == '\r')
		size--;
	text[size] = '\0';
	splitter->is_stopped = !splitter->take(splitter->arg, text, size);
	splitter->size = 0;
}

static void fail(struct splitter *splitter, const char *error)
{
	splitter->error = splitter->error ? splitter->error : alloc_copy(error);
	splitter->is_stopped = true;
}

static void split(struct splitter *splitter, const char *text, const char *end)
{
	while (text < end && !splitter->is_stopped) {
		const char *newline = memchr(text, '\n', (size_t)(end - text));
		size_t size = (size_t)((newline ? newline : end) - text);
		if (splitter->size + size > RECORDS_MAX_SIZE) {
			splitter->error = alloc_format("it has a line of more than %d MiB", RECORDS_MAX_MIB);
			splitter->is_stopped = true;
			splitter->size = 0;
			return;
		}
		if (splitter->size + size >= splitter->capacity) {
			splitter->capacity = 2 * (splitter->size + size) + 1;
			splitter->line = ALLOC_RETRY(realloc(splitter->line, splitter->capacity));
		}
		memcpy(splitter->line + splitter->size, text, size);
		splitter->size += size;
		text += size + (newline != NULL);
		if (newline)
			end_line(splitter);
	}
}

static size_t read_block(gzFile file, char *block, size_t room, struct splitter *splitter)
{
	int got = gzread(file, block, (unsigned)room);
	int failure = errno;
	int status;
	gzerror(file, &status);
	if (got > 0)
		return (size_t)got;
	if (status == Z_ERRNO || status == Z_MEM_ERROR)
		fail(splitter, strerror(status == Z_ERRNO ? failure : ENOMEM));
	else if (status != Z_OK)
		fail(splitter, status == Z_BUF_ERROR ? "its gzip data is cut off" : "its gzip data is damaged");
	return 0;
}

// As PowerShell's > writes it. `block` holds the first `size` bytes.
static void split_utf16(gzFile file, char *block, size_t size, struct splitter *splitter)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if (converter == (iconv_t)-1) {
		fail(splitter, "it is in UTF-16, for which the C library has no converter here; save it as UTF-8");
		return;
	}
	for (size_t got = size; got && !splitter->is_stopped; size += got) {
		char converted[BLOCK_SIZE / 2 * 3]; // two bytes become at most three
		char *in = block;
		char *out = converted;
		size_t room = sizeof converted;
		// EINVAL means that the next block holds the rest of a character.
		bool is_sound = iconv(converter, &in, &size, &out, &room) != (size_t)-1 || errno == EINVAL;
		split(splitter, converted, out);
		if (!is_sound)
			fail(splitter, "it starts as UTF-16, but does not go on so");
		memmove(block, in, size);
		got = read_block(file, block + size, BLOCK_SIZE - size, splitter);
	}
	iconv_close(converter);
}

char *lines_read(int fd, line_taker *take, void *arg)
{
	struct splitter splitter = { take, arg, .line = NULL };
	gzFile file = ALLOC_RETRY(gzdopen(fd, "rb")); // zlib passes on a file that is not compressed
	char block[BLOCK_SIZE];
	size_t size = read_block(file, block, sizeof block, &splitter);
	if (size >= 2 && (memcmp(block, "\xff\xfe", 2) == 0 || memcmp(block, "\xfe\xff", 2) == 0)) {
		split_utf16(file, block, size, &splitter);
	} else {
		for (; size; size = splitter.is_stopped ? 0 : read_block(file, block, sizeof block, &splitter))
			split(&splitter, block, block + size);
	}
	if (splitter.size)
		end_line(&splitter);
	gzclose_r(file);
	free(splitter.line);
	return splitter.error;
}
