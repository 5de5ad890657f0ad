// When preloaded, maps MAPPINGS executable pages, and touches none. They are of the files 0, 1, ... in the directory
// MAPPED, or all of the file MAPPED, or anonymous without it.
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

__attribute__((constructor)) static void map_many(void)
{
	const char *number = getenv("MAPPINGS");
	size_t count = number ? strtoul(number, NULL, 10) : 0;
	const char *path = getenv("MAPPED");
	// The holes keep the kernel from joining neighbours.
	char *area = mmap(NULL, 2 * count * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	munmap(area, 2 * count * PAGE);
	int place = path ? open(path, O_RDONLY) : -1;
	for (size_t i = 0; i < count; i++) {
		char name[sizeof "18446744073709551615"];
		snprintf(name, sizeof name, "%zu", i);
		int own = openat(place, name, O_RDONLY);
		assert(mmap(area + 2 * i * PAGE, PAGE, PROT_READ | PROT_EXEC,
			    MAP_PRIVATE | MAP_FIXED | (path ? 0 : MAP_ANONYMOUS), own < 0 ? place : own,
			    0) != MAP_FAILED);
		close(own);
	}
}
