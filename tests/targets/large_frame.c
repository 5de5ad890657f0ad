// Two threads spin, the second under a frame that is larger than what a first copy takes of an unknown stack.
#include <pthread.h>
#include <stdio.h>

#define FRAME_SIZE (400 << 10)

__attribute__((noinline)) static void spin(volatile char *memory)
{
	for (;;)
		++*memory;
}

static void *under_large_frame(void *arg)
{
	volatile char frame[FRAME_SIZE] = { 0 };
	puts("ready");
	fflush(stdout);
	spin(frame);
	return NULL;
}

int main(void)
{
	pthread_t thread;
	volatile char counter = 0;
	pthread_create(&thread, NULL, under_large_frame, NULL);
	spin(&counter);
}
