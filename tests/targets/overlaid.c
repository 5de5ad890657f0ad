// Puts generated code over a page of its own segment of code, and runs it.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define CALL_FIRST_ARGUMENT "\x50\xff\xd7" // push %rax; call *%rdi

__asm__(".pushsection .text\n.balign 4096\n"
	".type padding, @function\npadding: .fill 4096, 1, 0xcc\n.size padding, 4096\n.popsection");
extern char padding[];

static void stay(void)
{
	puts("ready");
	fflush(stdout);
	pause();
}

int main(void)
{
	void *code =
		mmap(padding, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(code, CALL_FIRST_ARGUMENT, sizeof CALL_FIRST_ARGUMENT);
	((void (*)(void (*)(void)))code)(stay);
}
