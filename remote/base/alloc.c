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

char *mf_format_list(const char *format, va_list arguments)
{
	char *text;
	return count_if_null(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *mf_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = mf_format_list(format, arguments);
	va_end(arguments);
	return text;
}
