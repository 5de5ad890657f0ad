#include "common/alloc.h"

#include "common/reserve.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void (*last_act_function)(void);

void alloc_set_last_act(void (*last_act)(void))
{
	last_act_function = last_act;
}

void alloc_handle_failure(void)
{
	if (reserve_handle_failure())
		return;
	if (last_act_function)
		last_act_function();
	fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	exit(EXIT_FAILURE);
}

void *alloc_zeroed(size_t count, size_t size)
{
	return ALLOC_RETRY(calloc(count ? count : 1, size));
}

void *alloc_clone(const void *object, size_t size)
{
	return memcpy(alloc_zeroed(1, size), object, size);
}

char *alloc_copy(const char *text)
{
	return text ? ALLOC_RETRY(strdup(text)) : NULL;
}

// Not vasprintf: glibc's writes one byte past its buffer when its last allocation fails.
char *alloc_format_list(const char *format, va_list arguments)
{
	va_list again;
	va_copy(again, arguments);
	int length = vsnprintf(NULL, 0, format, arguments);
	char *text = ALLOC_RETRY(length < 0 ? NULL : malloc((size_t)length + 1));
	vsnprintf(text, (size_t)length + 1, format, again);
	va_end(again);
	return text;
}

char *alloc_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = alloc_format_list(format, arguments);
	va_end(arguments);
	return text;
}

struct text_stream {
	char **text;
	size_t *size;
	size_t capacity;
};

static ssize_t append_text(void *cookie, const char *bytes, size_t count)
{
	struct text_stream *stream = cookie;
	size_t needed = *stream->size + count + 1;
	if (needed > stream->capacity) {
		// Most texts come in one piece, and get no room to spare.
		stream->capacity = needed + *stream->size / 2;
		*stream->text = ALLOC_RETRY(realloc(*stream->text, stream->capacity));
	}
	*(char *)mempcpy(*stream->text + *stream->size, bytes, count) = '\0';
	*stream->size += count;
	return (ssize_t)count;
}

static int close_text(void *cookie)
{
	free(cookie);
	return 0;
}

FILE *alloc_open_text(char **text, size_t *size)
{
	*text = alloc_zeroed(1, 1);
	*size = 0;
	struct text_stream *stream = alloc_zeroed(1, sizeof *stream);
	*stream = (struct text_stream){ text, size, .capacity = 1 };
	return ALLOC_RETRY(
		fopencookie(stream, "w", (cookie_io_functions_t){ .write = append_text, .close = close_text }));
}
