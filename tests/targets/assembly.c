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
// kernel(callee): calls it, or if that is NULL spins for a while.
#if defined __aarch64__ && defined AS_LEAF
// Like OpenBLAS's kernels, this one calls nothing, and leaves x29 and x30 alone.
__asm__(".text\n.type kernel, @function\nkernel:\n"
	"sub sp, sp, #176\n"
	"mov x9, #0x300000\n"
	"1: subs x9, x9, #1\n"
	"b.ne 1b\n"
	"add sp, sp, #176\nret\n"
	".size kernel, . - kernel\n");
#elif defined __aarch64__
#define SAVE(one, other, depth) "stp " one ", " other ", [sp, #-16]!\n" CFI("def_cfa_offset " depth) \
	CFI("offset " one ", -" depth) CFI("offset " other ", 8 - " depth) \
	"mov " one ", #0x5a5a\nmov " other ", #0x5a5a\n"
#define RESTORE(one, other) "ldp " one ", " other ", [sp], #16\n"

__asm__(".text\n.type kernel, @function\nkernel:\n" CFI("startproc")
	SAVE("x19", "x20", "16") SAVE("x21", "x22", "32") SAVE("x29", "x30", "48") SAVE("x23", "x24", "64")
	SAVE("x25", "x26", "80") SAVE("x27", "x28", "96")
	"sub sp, sp, #4096\n" CFI("def_cfa_offset 4192")
	"mov x9, #0x300000\n"
	"cbz x0, 1f\n"
	"blr x0\n"
	"mov x9, #1\n"
	"1: subs x9, x9, #1\n"
	"b.ne 1b\n"
	"add sp, sp, #4096\n"
	RESTORE("x27", "x28") RESTORE("x25", "x26") RESTORE("x23", "x24") RESTORE("x29", "x30") RESTORE("x21", "x22")
	RESTORE("x19", "x20") "ret\n"
	CFI("endproc") ".size kernel, . - kernel\n");
#else
#define SAVE(name, offset) "push %" name "\n" CFI("def_cfa_offset " offset) CFI("offset " name ", -" offset) \
	"mov $0x5a5a5a5a, %" name "\n"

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
#endif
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
