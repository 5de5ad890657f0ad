// When preloaded, moves a segment of code to other memory at the same addresses, as a remapper for huge pages does.
// MOVE_CODE is "all", "middle", or "shared" for a file in memory, which is how huge pages are listed.
// The segment is that of Python, or else the program's.
#include <assert.h>
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE getauxval(AT_PAGESZ)

static int is(const char *how)
{
	const char *wanted = getenv("MOVE_CODE");
	return wanted && strcmp(wanted, how) == 0;
}

static void move(uintptr_t start, uintptr_t end)
{
	size_t size = end - start;
	int fd = is("shared") ? memfd_create("pages", 0) : -1;
	assert(fd < 0 || ftruncate(fd, (off_t)size) == 0);
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	memcpy(copy, (void *)start, size);
	mprotect(copy, size, PROT_READ | PROT_EXEC);
	assert(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == (void *)start);
}

static int move_if_it_holds(struct dl_phdr_info *object, size_t size, void *address)
{
	for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
	     segment++) {
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		uintptr_t spared = is("middle") ? PAGE : 0;
		if (segment->p_type == PT_LOAD && (uintptr_t)address - start < segment->p_memsz) {
			move((start & -PAGE) + spared, ((start + segment->p_memsz + PAGE - 1) & -PAGE) - spared);
			return 1;
		}
	}
	return 0;
}

__attribute__((constructor)) static void move_code(void)
{
	void *python = dlsym(RTLD_DEFAULT, "Py_Initialize");
	assert(dl_iterate_phdr(move_if_it_holds, python ? python : (void *)getauxval(AT_ENTRY)));
}
