#include "formats/pprof_stream.h"

#include "common/text.h"

#include <search.h>
#include <string.h>

struct pprof_string {
	uint64_t index;
	char *text;
};

void pprof_open(struct pprof_stream *stream, FILE *file)
{
	enum { GZIP_WRAPPER = 16 }; // added to the window's bits
	*stream = (struct pprof_stream){ .file = file };
	while (deflateInit2(&stream->zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MAX_MEM_LEVEL,
			    Z_DEFAULT_STRATEGY) != Z_OK)
		alloc_handle_failure();
	pprof_string(stream, ""); // the table must start with it
}

static void compress_bytes(struct pprof_stream *stream, unsigned char *bytes, size_t size, int flush)
{
	unsigned char buffer[BUFSIZ];
	z_stream *zip = &stream->zip;
	zip->next_in = bytes;
	zip->avail_in = (uInt)size;
	do {
		zip->next_out = buffer;
		zip->avail_out = sizeof buffer;
		deflate(zip, flush);
		fwrite(buffer, 1, sizeof buffer - zip->avail_out, stream->file);
	} while (!zip->avail_out);
}

void pprof_put(struct pprof_stream *stream, struct pprof_profile part)
{
	part.base.descriptor = &pprof_profile_descriptor;
	unsigned char *bytes = alloc_zeroed(protobuf_c_message_get_packed_size(&part.base), 1);
	compress_bytes(stream, bytes, protobuf_c_message_pack(&part.base, bytes), Z_NO_FLUSH);
	free(bytes);
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(((const struct pprof_string *)a)->text, ((const struct pprof_string *)b)->text);
}

uint64_t pprof_string(struct pprof_stream *stream, const char *text)
{
	struct pprof_string key = { stream->strings.count, (char *)(text ? text : "") };
	struct pprof_string **slot = ALLOC_RETRY(tsearch(&key, &stream->string_tree, compare_strings));
	if (*slot == &key) {
		key.text = alloc_copy(key.text);
		*slot = alloc_clone(&key, sizeof key);
		list_push(&stream->strings, *slot);
	}
	return (*slot)->index;
}

uint64_t pprof_text(struct pprof_stream *stream, const char *text)
{
	return text ? pprof_string(stream, text) + 1 : 0;
}

static void put_original(struct pprof_stream *stream, const struct pprof_string *string)
{
	struct pprof_original original = { .base.descriptor = &pprof_original_descriptor, .index = string->index };
	size_t size;
	FILE *digits = alloc_open_text(&original.hexadecimal, &size);
	for (const char *next = string->text; *next; next++)
		fprintf(digits, "%02x", (unsigned char)*next);
	fclose(digits);
	pprof_put(stream, (struct pprof_profile){ PROTOBUF_PART(originals, &original) });
	free(original.hexadecimal);
}

// Texts are escaped: the format demands UTF-8, and pprof prints any byte.
static void put_string(struct pprof_stream *stream, const struct pprof_string *string)
{
	char *escaped = text_escape(string->text);
	if (strcmp(escaped, string->text) != 0)
		put_original(stream, string);
	pprof_put(stream, (struct pprof_profile){ .strings = &escaped, .strings_count = 1 });
	free(escaped);
}

static void free_string(void *string)
{
	free(((struct pprof_string *)string)->text);
	free(string);
}

void pprof_close(struct pprof_stream *stream)
{
	EACH(string, &stream->strings)
		put_string(stream, *string);
	compress_bytes(stream, NULL, 0, Z_FINISH);
	deflateEnd(&stream->zip);
	tdestroy(stream->string_tree, free_string);
	list_free(&stream->strings);
}
