// alloc.h: allocations that end the program when they fail.
#pragma once

#include <stdarg.h>
#include <stdio.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

_Noreturn void alloc_give_up(void);

// Ends the program if an allocation gave NULL.
__attribute__((returns_nonnull)) static inline void *alloc_need(void *allocated)
{
	if (!allocated)
		alloc_give_up();
	return allocated;
}

// Zeroed. Never NULL.
__attribute__((returns_nonnull)) void *alloc_zeroed(size_t count, size_t size);
// Never NULL.
__attribute__((returns_nonnull)) PRINTF_LIKE char *alloc_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *alloc_format_list(const char *format, va_list arguments);
// NULL for NULL.
char *alloc_copy(const char *text);
