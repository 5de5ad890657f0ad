// A named thread in each timed wait that the kernel continues as restart_syscall. With the argument "raw" the calls go
// through syscall(), which takes their number in a register, as some C libraries do for all of them.
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { HOUR = 3600, MILLISECONDS = 1000 };
// As futex's operation, this would be a private wait.
enum { MANY_ENTRIES = 128 };
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAIT_SHARED = 0 };

static bool is_raw;
static pthread_barrier_t named;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_t first_thread;

static void poll_input(size_t count, int timeout)
{
	struct pollfd entries[MANY_ENTRIES];
	for (size_t i = 0; i < count; i++)
		entries[i] = (struct pollfd){ i ? -1 : STDIN_FILENO, POLLIN, 0 };
	if (!is_raw)
		poll(entries, count, timeout);
	else
#ifdef SYS_poll
		syscall(SYS_poll, entries, count, (long)timeout, 0L, 0L, 0L);
#else
		syscall(SYS_ppoll, entries, count, timeout < 0 ? NULL : &(struct timespec){ HOUR, 0 }, 0L, 0L, 0L);
#endif
}

static void poll_one(void)
{
	poll_input(1, HOUR * MILLISECONDS);
}

static void poll_many(void)
{
	poll_input(MANY_ENTRIES, -1);
}

static void sleep_briefly(void)
{
	struct timespec time = { HOUR, 0 };
	if (is_raw)
		syscall(SYS_nanosleep, &time, &time, 0L, 0L, 0L, 0L);
	else
		nanosleep(&time, &time);
}

static void sleep_by_clock(void)
{
	struct timespec time = { HOUR, 0 };
	if (is_raw)
		syscall(SYS_clock_nanosleep, (long)CLOCK_MONOTONIC, 0L, &time, NULL, 0L, 0L);
	else
		clock_nanosleep(CLOCK_MONOTONIC, 0, &time, NULL);
}

static void wait_for_word(long operation)
{
	static sem_t never;
	static int word;
	sem_init(&never, operation == FUTEX_WAIT_SHARED, 0);
	if (is_raw)
		syscall(SYS_futex, &word, operation, 0L, &(struct timespec){ HOUR, 0 }, 0L, 0L);
	else
		sem_timedwait(&never, &(struct timespec){ time(NULL) + HOUR, 0 });
}

static void futex_private(void)
{
	wait_for_word(FUTEX_WAIT_PRIVATE);
}

static void futex_shared(void)
{
	wait_for_word(FUTEX_WAIT_SHARED);
}

static void lock(void)
{
	pthread_mutex_timedlock(&held, &(struct timespec){ time(NULL) + HOUR, 0 });
}

static void join(void)
{
	pthread_timedjoin_np(first_thread, NULL, &(struct timespec){ time(NULL) + HOUR, 0 });
}

static const struct wait {
	const char *name;
	void (*run)(void);
} waits[] = {
	{ "poll_one", poll_one },
	{ "poll_many", poll_many },
	{ "sleep", sleep_briefly },
	{ "sleep_by_clock", sleep_by_clock },
	{ "futex_private", futex_private },
	{ "futex_shared", futex_shared },
	{ "lock", lock },
	{ "join", join },
};

static void *run(void *arg)
{
	const struct wait *wait = arg;
	prctl(PR_SET_NAME, wait->name);
	pthread_barrier_wait(&named);
	wait->run();
	return NULL;
}

int main(int argc, char **argv)
{
	enum { COUNT = sizeof waits / sizeof *waits };
	is_raw = argc > 1;
	pthread_t last;
	pthread_mutex_lock(&held);
	pthread_barrier_init(&named, NULL, COUNT + 1);
	for (size_t i = 0; i < COUNT; i++)
		pthread_create(i ? &last : &first_thread, NULL, run, (void *)&waits[i]);
	pthread_barrier_wait(&named);
	dprintf(STDOUT_FILENO, "ready\n");
	return pthread_join(last, NULL);
}
