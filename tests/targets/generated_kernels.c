// Generates a kernel as oneDNN does, announces nothing, and calls it for ever through a pointer.
// As a program, for single steps; as a library, for Python. The first argument is "plain", "jumped to" or "opaque".
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define FRAME __attribute__((noinline))
#define AFTER_CALL() __asm__ volatile("" ::: "memory")
#define ROOM 4096

// kernel(turns, decoy) saves registers, uses the frame pointer for data, and fills its frame with the return address of
// another call. jump_to(turns, decoy, kernel) leaves no frame, as oneDNN's barrier does.
#ifdef __aarch64__
__asm__(".macro kernel name, leave_frame\n"
	"\\name:\n"
	"	stp x29, x30, [sp, #-16]!\n"
	"	mov x9, sp\n"
	"	sub sp, sp, #80\n"
	"	stp x1, x1, [sp]; stp x1, x1, [sp, #16]\n"
	"	add x10, sp, #32\n"
	"	st1 {v0.2d, v1.2d}, [x10], #32\n"
	"	stp x19, x20, [x10]\n"
	"	mov x20, x9\n"
	"	mov x29, x0\n"
	"1:	bl 3f\n"
	"	subs x29, x29, #1\n"
	"	b.ne 1b\n"
	"	add x10, sp, #32\n"
	"	ld1 {v0.2d, v1.2d}, [x10], #32\n"
	"	mov x9, x20\n"
	"	ldp x19, x20, [x10]\n"
	"	\\leave_frame\n"
	"	ldp x29, x30, [sp], #16\n"
	"	ret\n"
	"3:	mul x19, x19, x29\n"
	"	ret\n"
	"\\name\\()_end:\n"
	".endm\n"
	".pushsection .rodata\n"
	".balign 4\n"
	"kernel plain, \"add sp, sp, #80\"\n"
	"kernel opaque, \"mov sp, x9\"\n"
	".popsection");
#define JUMP_TO_THIRD_ARGUMENT "br x2"
#else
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
#define JUMP_TO_THIRD_ARGUMENT "jmp *%rdx"
#endif
__asm__(".pushsection .text\n.type jump_to, @function\njump_to:\n.cfi_startproc\n" JUMP_TO_THIRD_ARGUMENT
	"\n.cfi_endproc\n.size jump_to, . - jump_to\n.popsection");

typedef void kernel_function(long turns, void *decoy);

#pragma GCC visibility push(hidden)
extern const char plain[], plain_end[], opaque[], opaque_end[];
void jump_to(long turns, void *decoy, kernel_function *kernel);
#pragma GCC visibility pop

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

// Its frame has no fixed size, so its caller is found only through the frame pointer that the kernel has saved.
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
	__builtin___clear_cache(code, code + ROOM);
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
