// A thread in each of some common waits, for a C library other than glibc.
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

FRAME void read_input(void)
{
	(void)getchar();
	AFTER_CALL();
}

FRAME void sleep_long(void)
{
	enum { HOUR = 3600 };
	sleep(HOUR);
	AFTER_CALL();
}

FRAME void lock(void)
{
	pthread_mutex_lock(&held);
	AFTER_CALL();
}

FRAME void wait_in_epoll(void)
{
	struct epoll_event event;
	epoll_wait(epoll_create1(0), &event, 1, -1);
}

FRAME void join(pthread_t thread)
{
	pthread_join(thread, NULL);
	AFTER_CALL();
}

FRAME void *run(void *wait)
{
	((void (*)(void))wait)();
	return NULL;
}

int main(void)
{
	void (*const waits[])(void) = { read_input, sleep_long, lock, wait_in_epoll };
	pthread_t thread;
	pthread_mutex_lock(&held);
	for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
		pthread_create(&thread, NULL, run, waits[i]);
	dprintf(STDOUT_FILENO, "ready\n");
	join(thread);
	return 0;
}
