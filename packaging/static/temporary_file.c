// temporary_file.c: a container may have no /tmp, or a read-only one. Memory then holds a temporary file.
#include "linking.h"

#include <stdio.h>
#include <sys/mman.h>

FILE *open_temporary_file(void) WRAPPER_OF(tmpfile);
FILE *open_in_tmp(void) ORIGINAL_OF(tmpfile);

FILE *open_temporary_file(void)
{
	FILE *file = open_in_tmp();
	int fd = file ? -1 : memfd_create("tmpfile", MFD_CLOEXEC);
	return fd < 0 ? file : fdopen(fd, "w+");
}
