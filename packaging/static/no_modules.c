// no_modules.c: glibc loads no module into a static program. A module for iconv or NSS brings the system's C library
// with it, which crashes unless it is the very version that we were linked with.
#include "linking.h"

#include <stddef.h>

void *load_module(const char *path, int flags) WRAPPER_OF(__libc_dlopen_mode);

void *load_module(const char *path, int flags)
{
	return NULL;
}
