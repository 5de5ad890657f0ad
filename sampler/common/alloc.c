#include "common/alloc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void alloc_give_up(void)
{
	fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	exit(EXIT_FAILURE);
}

void *alloc_zeroed(size_t count, size_t size)
{
	return alloc_need(calloc(count ? count : 1, size));
}

char *alloc_copy(const char *text)
{
	return text ? alloc_need(strdup(text)) : NULL;
}

char *alloc_format_list(const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		alloc_give_up();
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
