// A library whose one function keeps changing the library's own ELF header, so that its identity is never settled.
#include <elf.h>
#include <stdint.h>
#include <sys/mman.h>

extern Elf64_Ehdr __ehdr_start;

void scribble(void);

void scribble(void)
{
	volatile Elf64_Ehdr *header = &__ehdr_start;
	mprotect((void *)header, sizeof *header, PROT_READ | PROT_WRITE | PROT_EXEC);
	for (;;)
		header->e_shoff++;
}
