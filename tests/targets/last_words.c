// Dies in the way that its argument names, after a line of input.
#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sigjmp_buf recovery;

static void recover(int number)
{
	siglongjmp(recovery, 1);
}

// As faulthandler does.
static void raise_again(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void fault_at(unsigned long address)
{
	char *volatile pointer = (char *)address;
	*(volatile char *)pointer = 0;
}

int main(int count, char **arguments)
{
	const char *how = arguments[1];
	puts("ready");
	fflush(stdout);
	getchar();
	assert(strcmp(how, "assert") != 0);
	if (strcmp(how, "double_free") == 0) {
		void *volatile block = malloc(1);
		free(block);
		free(block); // NOLINT(clang-analyzer-unix.Malloc): glibc is to abort
	}
	// The thread keeps this address in the context of every later signal.
	signal(SIGSEGV, recover);
	if (!sigsetjmp(recovery, 1))
		fault_at(0x1111);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = raise_again, .sa_flags = SA_NODEFER }, NULL);
	if (strcmp(how, "sent") == 0)
		raise(SIGSEGV);
	fault_at(strcmp(how, "not_canonical") == 0 ? 0x8000000000000000 : 0x2222);
}
