// alloc.h: allocations whose failure is never overlooked.
//
// Code deep in the library copes with a failed allocation by doing without: a thread, a symbol, a lock's owner. The
// result would then be wrong, yet look right. So each failure is counted, and every public function compares the count
// before and after its work. Like errno, the count belongs to the calling thread.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#define MF_ALLOCATES __attribute__((malloc, warn_unused_result))

// As the C library's. Free the result with free().
MF_ALLOCATES void *mf_malloc(size_t size);
MF_ALLOCATES void *mf_calloc(size_t count, size_t size);
MF_ALLOCATES char *mf_strdup(const char *text);
MF_ALLOCATES char *mf_strndup(const char *text, size_t most);
// NULL when memory runs out.
MF_ALLOCATES __attribute__((format(printf, 1, 0))) char *mf_format_list(const char *format, va_list arguments);
MF_ALLOCATES __attribute__((format(printf, 1, 2))) char *mf_format(const char *format, ...);

uint64_t mf_allocation_failures(void);
// For failures in another library, or on a thread that worked for the calling thread.
void mf_add_allocation_failures(uint64_t count);

// Wraps a call of another library that gives 0 or NULL on failure, and counts a failure that was for lack of memory.
#define MF_ALLOCATING(call) \
	({ \
		errno = 0; \
		__auto_type call_result = (call); \
		if (!call_result && errno == ENOMEM) \
			mf_add_allocation_failures(1); \
		call_result; \
	})
