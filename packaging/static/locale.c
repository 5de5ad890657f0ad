// locale.c: the static programs always use the locale C.UTF-8, from a copy of its file that is built in.
// A container often has no locale, or one that was made for another C library.
#include "linking.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

EMBED(utf8_ctype, "obj/packaging/LC_CTYPE");

char *set_locale(int category, const char *name) WRAPPER_OF(setlocale);
char *glibc_set_locale(int category, const char *name) ORIGINAL_OF(setlocale);
// glibc takes a locale only from a file, which it opens with this function.
int open_file(const char *path, int flags, ...) WRAPPER_OF(__open_nocancel);
int glibc_open_file(const char *path, int flags, ...) ORIGINAL_OF(__open_nocancel);

static __thread bool is_loading_locale;

static int open_built_in_ctype(void)
{
	int fd = memfd_create("LC_CTYPE", MFD_CLOEXEC);
	ssize_t size = utf8_ctype_end - utf8_ctype;
	if (fd < 0 || write(fd, utf8_ctype, (size_t)size) == size)
		return fd;
	close(fd);
	return -1;
}

int open_file(const char *path, int flags, ...)
{
	if (is_loading_locale) {
		errno = ENOENT; // for the system's locale archive and aliases
		return strcmp(basename(path), "LC_CTYPE") == 0 ? open_built_in_ctype() : -1;
	}
	va_list arguments;
	va_start(arguments, flags);
	mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return glibc_open_file(path, flags, mode);
}

char *set_locale(int category, const char *name)
{
	is_loading_locale = true;
	char *result = glibc_set_locale(category, name && !*name ? "C.UTF-8" : name);
	is_loading_locale = false;
	return result;
}
