// no_modules.c: nothing is loaded into a static program. A shared library brings the system's C library with it, which
// crashes unless it is the very version that we were linked with.
#include "linking.h"

#include <stddef.h>

// For glibc's modules of iconv and NSS.
void *load_module(const char *path, int flags) WRAPPER_OF(__libc_dlopen_mode);
// For libdw, of which some versions load libdebuginfod.
void *load_library(const char *path, int flags) WRAPPER_OF(dlopen);

void *load_module(const char *path, int flags)
{
	return NULL;
}

void *load_library(const char *path, int flags)
{
	return NULL;
}
