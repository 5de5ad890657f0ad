// Locks for hangs.py, which calls them through ctypes with or without the GIL.
#include <pthread.h>
#include <unistd.h>

enum { MUTEXES = 2 };
static pthread_mutex_t mutexes[MUTEXES];
static pthread_t sleeper;

void set_kind(int type, int is_robust, int inherits_priority);
void lock(int index);
void lock_within_an_hour(int index);
void contend(void);
void start_sleeper(void);
void join_sleeper(void);

void set_kind(int type, int is_robust, int inherits_priority)
{
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, type);
	pthread_mutexattr_setrobust(&attributes, is_robust);
	pthread_mutexattr_setprotocol(&attributes, inherits_priority ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
	for (int i = 0; i < MUTEXES; i++)
		pthread_mutex_init(&mutexes[i], &attributes);
}

void lock(int index)
{
	pthread_mutex_lock(&mutexes[index]);
}

void lock_within_an_hour(int index)
{
	enum { HOUR = 3600 };
	pthread_mutex_timedlock(&mutexes[index], &(struct timespec){ .tv_sec = time(NULL) + HOUR });
}

// Each thread waits for each of the others all the time, but never while it holds a lock.
void contend(void)
{
	enum { WORK = 20000 };
	for (int turn = 0;; turn = (turn + 1) % MUTEXES) {
		pthread_mutex_lock(&mutexes[turn]);
		for (volatile int i = 0; i < WORK; i++)
			;
		pthread_mutex_unlock(&mutexes[turn]);
	}
}

static void *sleep_forever(void *unused)
{
	pause();
	return NULL;
}

void start_sleeper(void)
{
	pthread_create(&sleeper, NULL, sleep_forever, NULL);
}

void join_sleeper(void)
{
	pthread_join(sleeper, NULL);
}
