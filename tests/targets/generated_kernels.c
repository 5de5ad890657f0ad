// Generates a kernel as oneDNN does, announces nothing, and calls it for ever through a pointer.
// As a program, for single steps; as a library, for Python. The first argument is "plain", "jumped to" or "opaque".
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define FRAME __attribute__((noinline))
#define AFTER_CALL() __asm__ volatile("" ::: "memory")
#define ROOM 4096

// kernel(turns, decoy) saves registers, uses rbp for data, and fills its frame with the return address of another call.
__asm__(".intel_syntax noprefix\n"
	".macro kernel name, leave_frame\n"
	"\\name:\n"
	"	push rbx; push rbp; push r12\n"
	"	mov r12, rsp\n"
	"	sub rsp, 32\n"
	"	mov [rsp], rsi; mov [rsp + 8], rsi; mov [rsp + 16], rsi; mov [rsp + 24], rsi\n"
	"	mov rbp, rdi\n"
	"1:	push rsi\n"
	"	call 3f\n"
	"	pop rsi\n"
	"	dec rbp\n"
	"	jnz 1b\n"
	"	\\leave_frame\n"
	"	pop r12; pop rbp; pop rbx\n"
	"	ret\n"
	"3:	imul rbx, rbp\n"
	"	ret\n"
	"\\name\\()_end:\n"
	".endm\n"
	".pushsection .rodata\n"
	"kernel plain, \"add rsp, 32\"\n"
	"kernel opaque, \"mov rsp, r12\"\n"
	".popsection\n"
	".att_syntax");
#pragma GCC visibility push(hidden)
extern const char plain[], plain_end[], opaque[], opaque_end[];
#pragma GCC visibility pop

typedef void kernel_function(long turns, void *decoy);

FRAME static void *own_return_address(void)
{
	return __builtin_return_address(0);
}

FRAME static void *false_caller(void)
{
	void *(*volatile through_pointer)(void) = own_return_address;
	void *address = through_pointer();
	AFTER_CALL();
	return address;
}

// Leaves no frame, as oneDNN's barrier does.
__attribute__((naked, noinline)) static void jump_to(long turns, void *decoy, kernel_function *kernel)
{
	__asm__("jmp *%rdx");
}

// Its frame has no fixed size, so its caller is found only through the rbp that the kernel has saved.
FRAME static void convolve(kernel_function *kernel, long turns, void *decoy, bool jumps)
{
	volatile char scratch[turns % 16 + 1];
	scratch[0] = 0;
	if (jumps)
		jump_to(turns, decoy, kernel);
	else
		kernel(turns, decoy);
	(void)scratch[0];
}

void run_kernels(const char *kind, long turns);
FRAME void run_kernels(const char *kind, long turns)
{
	char *code = mmap(NULL, ROOM, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (strcmp(kind, "opaque") != 0)
		memcpy(code, plain, (size_t)(plain_end - plain));
	else
		memcpy(code, opaque, (size_t)(opaque_end - opaque));
	bool jumps = strcmp(kind, "jumped to") == 0;
	void *decoy = false_caller();
	puts("ready");
	fflush(stdout);
	for (;;)
		convolve((kernel_function *)code, turns, decoy, jumps);
}

int main(int argc, char **argv)
{
	run_kernels(argv[1], argc);
}
