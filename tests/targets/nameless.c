// nameless.c: a library whose inner functions have no names once it is stripped.
#include <semaphore.h>
#include <stdio.h>

#define KEEPS_FRAME __attribute__((noinline))

void enter(void);

KEEPS_FRAME static void third(void)
{
	sem_t never;
	sem_init(&never, 0, 0);
	puts("ready");
	fflush(stdout);
	for (;;)
		sem_wait(&never);
}

KEEPS_FRAME static void second(void)
{
	third();
}

KEEPS_FRAME static void first(void)
{
	second();
}

KEEPS_FRAME void enter(void)
{
	first();
}
