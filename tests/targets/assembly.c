// Hand-written code that overwrites every callee-saved register. With WITH_CFI it has unwind information all
// the same, so that a test can learn the true stack.
#define FRAME __attribute__((noinline))
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

#ifdef WITH_CFI
#define CFI(directive) ".cfi_" directive "\n"
#else
#define CFI(directive)
#endif

// clang-format off
#define SAVE(name, offset) "push %" name "\n" CFI("def_cfa_offset " offset) CFI("offset " name ", -" offset) \
	"mov $0x5a5a5a5a, %" name "\n"

// kernel(callee): calls it, or if that is NULL spins for a while.
__asm__(".text\n.type kernel, @function\nkernel:\n" CFI("startproc")
	SAVE("rbp", "16") SAVE("rbx", "24") SAVE("r12", "32") SAVE("r13", "40") SAVE("r14", "48") SAVE("r15", "56")
	"sub $4104, %rsp\n" CFI("def_cfa_offset 4160")
	"mov $3000000, %ecx\n"
	"test %rdi, %rdi\n"
	"jz 1f\n"
	"call *%rdi\n"
	"mov $1, %ecx\n"
	"1: dec %ecx\n"
	"jnz 1b\n"
	"add $4104, %rsp\n"
	"pop %r15\npop %r14\npop %r13\npop %r12\npop %rbx\npop %rbp\nret\n"
	CFI("endproc") ".size kernel, . - kernel\n");
// clang-format on

__attribute__((visibility("hidden"))) void kernel(void (*callee)(void));
void run_kernel(void (*callee)(void));

FRAME static void driver(void (*callee)(void))
{
	kernel(callee);
	AFTER_CALL();
}

FRAME void run_kernel(void (*callee)(void))
{
	driver(callee);
	AFTER_CALL();
}
