// compat.h: what glibc since 2.17, musl or old kernel headers may lack. The Makefile puts this file before every
// source file, so that the code can be written for a recent glibc. configure defines the LACKS_ names.
#pragma once

#include <sys/syscall.h>

#if defined __x86_64__
#include "x86_64.h"
#elif defined __aarch64__
#include "aarch64.h"
#endif

// Since Linux 5.1, a new system call has the same number on every CPU.
#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

#ifdef LACKS_PTRACE_EVENT_STOP
enum { PTRACE_EVENT_STOP = 128 };
#endif

#ifdef LACKS_NT_FILE
#define NT_SIGINFO 0x53494749
#define NT_FILE 0x46494c45
#endif

#ifdef LACKS_ACCESSPERMS
#define ACCESSPERMS 0777
#define DEFFILEMODE 0666
#endif

#ifdef LACKS_TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call) \
	({ \
		long retried_result; \
		do \
			retried_result = (call); \
		while (retried_result == -1 && errno == EINTR); \
		retried_result; \
	})
#endif

// It only tunes glibc's allocator.
#ifdef LACKS_MALLOPT
#define mallopt(parameter, value) ((void)0)
#endif

#ifdef LACKS_REALLOCARRAY
#include <errno.h>
#include <stdlib.h>

static inline void *reallocarray(void *items, size_t count, size_t item_size)
{
	size_t size;
	if (!__builtin_mul_overflow(count, item_size, &size))
		return realloc(items, size);
	errno = ENOMEM;
	return NULL;
}
#endif

#ifdef LACKS_STATX
#include "statx.h"
#endif
