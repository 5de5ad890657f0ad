#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

static _Thread_local uint64_t failures;
static _Thread_local int latest_errno;

uint64_t mf_allocation_failures(void)
{
	return failures;
}

int mf_allocation_errno(void)
{
	return latest_errno;
}

void mf_add_allocation_failures(uint64_t count)
{
	failures += count;
	if (count)
		latest_errno = ENOMEM;
}

void mf_count_if_shortage(int errno_value)
{
	if (errno_value != ENOMEM && errno_value != EMFILE && errno_value != ENFILE)
		return;
	failures++;
	latest_errno = errno_value;
}

int mf_opened(int fd)
{
	if (fd < 0)
		mf_count_if_shortage(errno);
	return fd;
}

static void *count_if_null(void *allocated)
{
	if (!allocated)
		mf_count_if_shortage(ENOMEM);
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

void *mf_shrink(void *block, size_t size)
{
	return MF_ALLOCATING(realloc(block, size)) ?: block;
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
