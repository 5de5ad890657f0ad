// alloc.h: allocations whose failure is never overlooked.
//
// Code deep in the library copes with a failed allocation by doing without: a thread, a symbol, a lock's owner. The
// result would then be wrong, yet look right. So each failure is counted, and every public function compares the count
// before and after its work. Like errno, the count belongs to the calling thread.
//
// A file descriptor is allocated too, and a file that could not be opened would pass for one that does not exist.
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
// Gives `block` itself if it cannot be made smaller.
__attribute__((warn_unused_result)) void *mf_shrink(void *block, size_t size);
// NULL when memory runs out.
MF_ALLOCATES __attribute__((format(printf, 1, 0))) char *mf_format_list(const char *format, va_list arguments);
MF_ALLOCATES __attribute__((format(printf, 1, 2))) char *mf_format(const char *format, ...);

// Wraps every call that gives a new descriptor, or -1 and errno. Counts a failure that was for lack of descriptors.
int mf_opened(int fd);

uint64_t mf_allocation_failures(void);
// Of the latest failure: ENOMEM, EMFILE or ENFILE.
int mf_allocation_errno(void);
// For a lack of memory in another library.
void mf_add_allocation_failures(uint64_t count);
// Counts a failure if `errno_value` is one of those three.
void mf_count_if_shortage(int errno_value);

// Wraps a call of another library that gives 0 or NULL on failure, and counts a failure that was for lack of memory
// or descriptors.
#define MF_ALLOCATING(call) \
	({ \
		errno = 0; \
		__auto_type call_result = (call); \
		if (!call_result) \
			mf_count_if_shortage(errno); \
		call_result; \
	})
