// Work for native threads. Each job has a function of its own, so that a worker's stack shows which job it was doing.
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

#define THREADS 2
#define APART __attribute__((noinline))

void openmp_first(long steps), openmp_second(long steps), openmp_lopsided(long steps);
void handed_first(long steps), handed_second(long steps);
void serial(long steps), start_background(void), start_background_team(void), start_idler(void);
void enter_and_leave(int (*enter)(void), void (*leave)(int state));
typedef void loop_function(void (*job)(long steps), long steps);
void lend_thread(void *(*body)(void *)), lend_loop(void (*job)(long steps), long steps);
void borrow(void (*start)(void *(*body)(void *)), loop_function *loop);

#define JOB(name) \
	static APART void name(long steps) \
	{ \
		for (volatile long step = 0; step < steps; step++) { \
		} \
	}
JOB(first_job)
JOB(second_job)
JOB(serial_job)
JOB(background_job)

void openmp_first(long steps)
{
#pragma omp parallel num_threads(THREADS)
	first_job(steps);
}

void openmp_second(long steps)
{
#pragma omp parallel num_threads(THREADS)
	second_job(steps);
}

// The caller has nothing to do but wait at the barrier.
void openmp_lopsided(long steps)
{
	pthread_t caller = pthread_self();
#pragma omp parallel num_threads(THREADS)
	if (!pthread_equal(caller, pthread_self()))
		first_job(steps);
}

// A pool of one thread, to which callers hand their jobs. They block until the job is done.
static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool is_started;
	void (*job)(long steps);
	long steps, handed, done;
	loop_function *loop; // that runs the job; NULL for none
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

static void *serve(void *unused)
{
	pthread_mutex_lock(&pool.lock);
	for (;;) {
		while (pool.done == pool.handed)
			pthread_cond_wait(&pool.changed, &pool.lock);
		pthread_mutex_unlock(&pool.lock);
		if (pool.loop)
			pool.loop(pool.job, pool.steps);
		else
			pool.job(pool.steps);
		pthread_mutex_lock(&pool.lock);
		pool.done++;
		pthread_cond_broadcast(&pool.changed);
	}
	return unused;
}

static void hand_over(void (*job)(long steps), long steps)
{
	pthread_t thread;
	pthread_mutex_lock(&pool.lock);
	pool.is_started = pool.is_started || pthread_create(&thread, NULL, serve, NULL) == 0;
	while (pool.done != pool.handed)
		pthread_cond_wait(&pool.changed, &pool.lock);
	pool.job = job;
	pool.steps = steps;
	long ticket = ++pool.handed;
	pthread_cond_broadcast(&pool.changed);
	while (pool.done < ticket)
		pthread_cond_wait(&pool.changed, &pool.lock);
	pthread_mutex_unlock(&pool.lock);
}

void handed_first(long steps)
{
	hand_over(first_job, steps);
}

void handed_second(long steps)
{
	hand_over(second_job, steps);
}

// Another copy of this library borrows a thread and a loop from this one, as an application does from TBB.
static void *(*lent_body)(void *);

static void *be_lent(void *unused)
{
	lent_body(NULL);
	return unused;
}

void lend_thread(void *(*body)(void *))
{
	pthread_t thread;
	lent_body = body;
	pthread_create(&thread, NULL, be_lent, NULL);
}

void lend_loop(void (*job)(long steps), long steps)
{
	job(steps / 2);
	job(steps / 2);
	__asm__ volatile(""); // no tail call
}

void borrow(void (*start)(void *(*body)(void *)), loop_function *loop)
{
	pool.is_started = true;
	pool.loop = loop;
	start(serve);
}

void serial(long steps)
{
	serial_job(steps);
}

static void *in_background(void *unused)
{
	enum { STEPS = 1000000 };
	for (;;)
		background_job(STEPS);
	return unused;
}

void start_background(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, in_background, NULL);
}

static void *lead_team(void *unused)
{
	enum { STEPS = 1000000 };
	for (;;) {
#pragma omp parallel num_threads(THREADS)
		background_job(STEPS);
	}
	return unused;
}

void start_background_team(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, lead_team, NULL);
}

static void *stay_idle(void *unused)
{
	// It wakes now and then, since a thread that has not run is not read again.
	enum { MICROSECONDS = 50000 };
	for (;;)
		usleep(MICROSECONDS);
	return unused;
}

void start_idler(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, stay_idle, NULL);
}

void enter_and_leave(int (*enter)(void), void (*leave)(int state))
{
	for (;;)
		leave(enter());
}
