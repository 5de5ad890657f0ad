// Goes round and round through frames of every usual shape, the PLT, and a signal's handler.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define MORE_THAN_A_PAGE 70000

static volatile long one = 1;
static pid_t self;

FRAME static long leaf(long number)
{
	KEEP(number);
	return number + one;
}

FRAME static long leaf_with_locals(long number)
{
	volatile long local[] = { number, one };
	return local[0] + local[1];
}

FRAME static long saves_registers(long number)
{
	long first = one;
	long second = one;
	long third = one;
	double real = (double)one;
	return leaf(number) * first + second * leaf_with_locals(third) + (long)real;
}

FRAME static long returns_early(long number)
{
	return number < 0 ? 0 : saves_registers(number) + 1;
}

FRAME static long has_large_frame(long number)
{
	char locals[MORE_THAN_A_PAGE];
	KEEP(locals);
	return returns_early(number) + returns_early(-one);
}

FRAME static long has_variable_frame(long number)
{
	char locals[one];
	KEEP(locals);
	return has_large_frame(number) + 1;
}

FRAME static long ends_in_a_jump(long number)
{
	return has_variable_frame(leaf(number));
}

static void handler(int signal)
{
	KEEP(leaf(signal));
}

FRAME static void raises(void)
{
	KEEP(kill(self, SIGUSR1));
}

int main(void)
{
	self = getpid();
	signal(SIGUSR1, handler);
	raises(); // the dynamic linker fills in the PLT's slot
	dprintf(STDOUT_FILENO, "ready\n");
	for (;;) {
		KEEP(ends_in_a_jump(one));
		raises();
	}
}
