// Spins below a frame whose unwind information is unusual, or whose stack is damaged. The argument names the function.
#include <dlfcn.h>
#include <stdio.h>

#define FUNCTION(name, body) \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" body \
		"\n.cfi_endproc\n.size " #name ", . - " #name "\n")

#ifdef __aarch64__
#define PUSH_WITH_X30(name) \
	"stp " name ", x30, [sp, #-16]!\n.cfi_adjust_cfa_offset 16\n.cfi_rel_offset " name \
	", 0\n.cfi_rel_offset x30, 8\n"
#define CALLERS_BASE "x20"
#define CLEAR_CALLERS_BASE "mov x20, #0"
#else
#define PUSH(name) "push %" name "\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset " name ", 0\n"
#define CALLERS_BASE "r12"
#define CLEAR_CALLERS_BASE "xor %%r12d, %%r12d"
#endif

void greet(void);
void spin(void);
void realigned(int size, int a, int b, int c, int d, int e, int on_the_stack);

static volatile int going = 1;

void greet(void)
{
	puts("ready");
	fflush(stdout);
}

__attribute__((noinline)) void spin(void)
{
	greet();
	while (going)
		;
}

// As GCC builds it, the saved registers are found from the frame pointer.
void realigned(int size, int a, int b, int c, int d, int e, int on_the_stack)
{
	char aligned[64] __attribute__((aligned(64)));
	char variable[size];
	__asm__ volatile(CLEAR_CALLERS_BASE
			 :
			 : "r"(aligned), "r"(variable), "r"(on_the_stack)
			 : CALLERS_BASE, "memory");
	spin();
	__asm__ volatile("" ::: "memory");
}

// clang-format off
#ifdef __aarch64__
// Its frame is found from x20, which `realigned` has saved.
FUNCTION(calls_realigned, PUSH_WITH_X30("x20") "mov x20, sp\n.cfi_def_cfa_register x20\n"
	 "sub sp, sp, #16\nmov w0, #16\nbl realigned\nbrk #0");
// As in longjmp and setcontext, the CFA is not the caller's sp.
// x20 has no rule, since libunwind would restore it first, and take the caller's x20 for the sp.
FUNCTION(sp_in_a_register, PUSH_WITH_X30("x19") "add x20, sp, #16\n.cfi_register sp, x20\n"
	 ".cfi_def_cfa_offset 0\n.cfi_offset x30, 8\n.cfi_offset x19, 0\nbl spin\nbrk #0");
FUNCTION(sp_in_memory, "mov x0, sp\nstp x0, x30, [sp, #-16]!\n"
	 ".cfi_def_cfa_offset 8\n.cfi_offset x30, 0\n.cfi_offset sp, -8\nbl spin\nbrk #0");

FUNCTION(returns_to_zero, "mov x30, #0\n" PUSH_WITH_X30("x19") "bl spin\nbrk #0");
// The return address then seems to be at the address zero.
FUNCTION(damaged_frame_pointer, PUSH_WITH_X30("x29") "mov x29, #-8\n.cfi_def_cfa_register x29\nbl spin\nbrk #0");
// The caller's frame is found from a register whose value is lost.
FUNCTION(undefined_frame_pointer, PUSH_WITH_X30("x29") "mov x29, sp\n.cfi_def_cfa_register x29\n"
	 "bl loses_frame_pointer\nbrk #0");
// Stays in an epilogue such as GCC makes under a stack protector, whose CFA is by an x29 that has been restored.
FUNCTION(restores_early, "sub sp, sp, #48\n.cfi_def_cfa_offset 48\nstp x29, x30, [sp, #32]\n"
	 ".cfi_offset x29, -16\n.cfi_offset x30, -8\nadd x29, sp, #32\n.cfi_def_cfa x29, 16\nbl greet\n"
	 "ldp x29, x30, [sp, #32]\ncbnz x30, .\nadd sp, sp, #48\n.cfi_def_cfa sp, 0\nret");
FUNCTION(loses_frame_pointer, PUSH_WITH_X30("x19") ".cfi_undefined x29\nbl spin\nbrk #0");
#else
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
#endif
// clang-format on

int main(int argc, char **argv)
{
	((void (*)(void))dlsym(RTLD_DEFAULT, argv[1]))();
	return 1;
}
