// alloc.h: allocations that never give NULL. An allocation that fails draws on the reserve (reserve.h), and is tried
// again. When no reserve is left, the program ends with status 1.
#pragma once

#include <stdarg.h>
#include <stdio.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

// Call after a failed allocation. Returns only if another attempt may succeed.
void alloc_handle_failure(void);
// Sets the function to call before the program ends for lack of memory. NULL sets none.
void alloc_set_last_act(void (*last_act)(void));

// Evaluates `allocation` until the result is not NULL, and gives the result.
#define ALLOC_RETRY(allocation) \
	({ \
		void *allocated; \
		while (!(allocated = (allocation))) \
			alloc_handle_failure(); \
		allocated; \
	})

__attribute__((returns_nonnull)) void *alloc_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *alloc_clone(const void *object, size_t size);
__attribute__((returns_nonnull)) PRINTF_LIKE char *alloc_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *alloc_format_list(const char *format, va_list arguments);
// NULL for NULL.
char *alloc_copy(const char *text);
// As open_memstream, which would drop text silently when memory runs out. `*text` and `*size` are whole after fclose.
__attribute__((returns_nonnull)) FILE *alloc_open_text(char **text, size_t *size);
