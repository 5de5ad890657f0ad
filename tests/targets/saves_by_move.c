// A frame as GCC 16 makes them: it has a frame pointer, and saves a register in the room for its locals.
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

// clang-format off
__asm__(".text\n.globl waiter\n.type waiter, @function\nwaiter:\n.cfi_startproc\n"
	"push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset rbp, -16\n"
	"mov %rsp, %rbp\n.cfi_def_cfa_register rbp\n"
	"sub $64, %rsp\n"
	"mov %rbx, -16(%rbp)\n.cfi_offset rbx, -32\n"
	"mov %rsp, %rsi\nmov $1, %edx\nmov $-1, %ecx\n"
	"call epoll_wait@PLT\n"
	"leave\nret\n.cfi_endproc\n.size waiter, . - waiter\n");
// clang-format on

void waiter(int epoll);

FRAME static void caller(void)
{
	waiter(epoll_create1(0));
	AFTER_CALL();
}

int main(void)
{
	dprintf(STDOUT_FILENO, "ready\n");
	caller();
	return 0;
}
