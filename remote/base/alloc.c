#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

static _Thread_local uint64_t failures;

uint64_t mf_allocation_failures(void)
{
	return failures;
}

void mf_add_allocation_failures(uint64_t count)
{
	failures += count;
}

static void *count_if_null(void *allocated)
{
	if (!allocated)
		failures++;
	return allocated;
}

void *mf_malloc(size_t size)
{
	return count_if_null(malloc(size));
}

void *mf_calloc(size_t count, size_t size)
{
	return count_if_null(calloc(count, size));
}

char *mf_strdup(const char *text)
{
	return count_if_null(strdup(text));
}

char *mf_strndup(const char *text, size_t most)
{
	return count_if_null(strndup(text, most));
}

// Not vasprintf: glibc's writes one byte past its buffer when its last allocation fails.
char *mf_format_list(const char *format, va_list arguments)
{
	va_list again;
	va_copy(again, arguments);
	int length = vsnprintf(NULL, 0, format, arguments);
	char *text = length < 0 ? count_if_null(NULL) : mf_malloc((size_t)length + 1);
	if (text)
		vsnprintf(text, (size_t)length + 1, format, again);
	va_end(again);
	return text;
}

char *mf_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = mf_format_list(format, arguments);
	va_end(arguments);
	return text;
}
