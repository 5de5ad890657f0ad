// Puts generated code over a page of its own segment of code, and runs it.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
#define LARGEST_PAGE "65536"
#define CALL_FIRST_ARGUMENT "\x00\x00\x3f\xd6" // blr x0
#else
#define LARGEST_PAGE "4096"
#define CALL_FIRST_ARGUMENT "\x50\xff\xd7" // push %rax; call *%rdi
#endif

__asm__(".pushsection .text\n.balign " LARGEST_PAGE "\n"
	".type padding, @function\npadding: .fill " LARGEST_PAGE ", 1, 0xcc\n.size padding, . - padding\n.popsection");
extern char padding[];

static void stay(void)
{
	puts("ready");
	fflush(stdout);
	pause();
}

int main(void)
{
	char *code = mmap(padding, (size_t)getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(code, CALL_FIRST_ARGUMENT, sizeof CALL_FIRST_ARGUMENT);
	__builtin___clear_cache(code, code + sizeof CALL_FIRST_ARGUMENT);
	((void (*)(void (*)(void)))code)(stay);
}
