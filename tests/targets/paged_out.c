// A thread that spins under many frames, and takes the outer ones out of its page tables at each line of input.
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())
#define STACK_SIZE (256 * PAGE)
#define DEPTH 20

static char *stack;
static volatile int has_arrived;

static __attribute__((noinline)) void spin(void)
{
	for (;;)
		has_arrived = 1;
}

// NOLINTNEXTLINE(misc-no-recursion)
static __attribute__((noinline)) void descend(int depth)
{
	volatile char room[PAGE];
	room[0] = 0;
	if (depth)
		descend(depth - 1);
	else if (!has_arrived)
		spin();
	room[1] = room[0];
}

static void *outermost(void *unused)
{
	descend(DEPTH);
	return NULL;
}

int main(void)
{
	// Shared memory keeps its contents when it loses its pages, as swapped memory does.
	stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, STACK_SIZE);
	pthread_create(&thread, &attributes, outermost, NULL);
	while (!has_arrived) {
	}
	do {
		const size_t outer_half = (size_t)DEPTH / 2 * PAGE;
		madvise(stack + STACK_SIZE - outer_half, outer_half / PAGE / 2 * PAGE, MADV_DONTNEED);
		puts("paged out");
		fflush(stdout);
	} while (getchar() != EOF);
}
