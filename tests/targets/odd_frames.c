// Spins below a frame whose unwind information is unusual, or whose stack is damaged. The argument names the function.
#include <dlfcn.h>
#include <stdio.h>

#define FUNCTION(name, body) \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" body \
		"\n.cfi_endproc\n.size " #name ", . - " #name "\n")
#define PUSH(name) "push %" name "\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset " name ", 0\n"

void spin(void);
void realigned(int size, int a, int b, int c, int d, int e, int on_the_stack);

static volatile int going = 1;

__attribute__((noinline)) void spin(void)
{
	puts("ready");
	fflush(stdout);
	while (going)
		;
}

// As GCC builds it, the saved registers are found from the frame pointer.
void realigned(int size, int a, int b, int c, int d, int e, int on_the_stack)
{
	char aligned[64] __attribute__((aligned(64)));
	char variable[size];
	__asm__ volatile("xor %%r12d, %%r12d" : : "r"(aligned), "r"(variable), "r"(on_the_stack) : "r12", "memory");
	spin();
	__asm__ volatile("" ::: "memory");
}

// clang-format off
// Its frame is found from r12, which `realigned` has saved.
FUNCTION(calls_realigned, PUSH("r12") "mov %rsp, %r12\n.cfi_def_cfa_register r12\n"
	 "sub $16, %rsp\nmov $16, %edi\ncall realigned\nud2");
// As in longjmp and setcontext, the CFA is not the caller's sp.
FUNCTION(sp_in_a_register, PUSH("r12") "lea 16(%rsp), %r12\n.cfi_register rsp, r12\n"
	 ".cfi_def_cfa_offset 0\n.cfi_offset rip, 8\n.cfi_offset r12, 0\ncall spin\nud2");
FUNCTION(sp_in_memory, "lea 8(%rsp), %rax\npush %rax\n"
	 ".cfi_def_cfa_offset 8\n.cfi_offset rip, 0\n.cfi_offset rsp, -8\ncall spin\nud2");

FUNCTION(returns_to_zero, "movq $0, (%rsp)\n" PUSH("rbx") "call spin\nud2");
// The return address then seems to be at the address zero.
FUNCTION(damaged_frame_pointer, PUSH("rbp") "mov $-8, %rbp\n.cfi_def_cfa_register rbp\ncall spin\nud2");
// libunwind ends a walk at such a frame.
FUNCTION(undefined_frame_pointer, PUSH("rbx") ".cfi_undefined rbp\ncall spin\nud2");
// clang-format on

int main(int argc, char **argv)
{
	((void (*)(void))dlsym(RTLD_DEFAULT, argv[1]))();
	return 1;
}
