#include "target/tracer.h"

#include "base/quiet_thread.h"
#include "target/affinity.h"
#include "target/stopped_call.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

// Polling sees a stop sooner than sleeping does, but only helps while the thread has a CPU of its own.
#define SPIN_TIME (100 * MF_MICROSECOND)
#define MAX_SPIN_MISSES 3
#define STOPS_BETWEEN_SPIN_TRIALS 64
// SIGCHLD wakes us, unless our own process ignores the signal or another of our threads receives it.
#define FIRST_WAIT_SLICE (100 * MF_MICROSECOND)
#define MAX_WAIT_SLICE (2 * MF_MILLISECOND)
#define WATCHDOG_PERIOD (50 * MF_MILLISECOND)
// Another sampler holds a thread only briefly.
#define SEIZE_TRIES 20
#define SEIZE_RETRY_PAUSE (200 * MF_MICROSECOND)

struct mf_tracer {
	bool (*step)(struct mf_tracer *tracer, void *arg);
	void *arg;
	bool finished, must_end;
	bool took_sigchld;
	uint64_t limit;
	int shortage; // mf_allocation_errno() of the tracing threads that have ended
	size_t attached;
	struct mf_affinity affinity;
	pthread_mutex_t lock; // for the fields below, which the watchdog reads
	pthread_cond_t thread_ends;
	bool thread_is_ending;
	MF_VEC(pid_t) reapable; // the attached threads, except leaders, whose parents must reap them
};

static bool is_leader(const struct mf_proc_thread *thread)
{
	return thread->tid == thread->live->target.pid;
}

// Looks without consuming: a signal stop that we had consumed would lose its signal if we were killed.
static bool peek(pid_t tid, siginfo_t *ret)
{
	ret->si_pid = 0;
	return waitid(P_PID, (id_t)tid, ret, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

// For a stop, gVisor's waitid gives a status that is no signal, and its older versions call the stop CLD_KILLED.
static bool names_signal(const siginfo_t *event)
{
	int signal = event->si_status & UCHAR_MAX;
	return signal > 0 && signal < NSIG;
}

static bool has_ended(const siginfo_t *event)
{
	return event->si_pid &&
	       (event->si_code == CLD_EXITED ||
		((event->si_code == CLD_KILLED || event->si_code == CLD_DUMPED) && names_signal(event)));
}

// Gives the signal of the stop, with the number of a ptrace event in the byte above; or 0 if the thread is gone.
static int read_stop_status(pid_t tid, const siginfo_t *event)
{
	if (names_signal(event))
		return event->si_status;
	siginfo_t cause;
	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &cause) != 0)
		return 0;
	return cause.si_code == (PTRACE_EVENT_STOP << CHAR_BIT | cause.si_signo) ? cause.si_code : cause.si_signo;
}

static void reap(pid_t tid)
{
	siginfo_t event;
	waitid(P_PID, (id_t)tid, &event, WEXITED | WNOHANG | __WALL);
}

static bool make_room_for_reapable(struct mf_tracer *tracer)
{
	pthread_mutex_lock(&tracer->lock);
	bool has_room = mf_vec_reserve(&tracer->reapable, tracer->reapable.count + 1);
	pthread_mutex_unlock(&tracer->lock);
	return has_room;
}

static void add_reapable(struct mf_tracer *tracer, pid_t tid)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->reapable.items[tracer->reapable.count++] = tid;
	pthread_mutex_unlock(&tracer->lock);
}

static void remove_reapable(struct mf_tracer *tracer, pid_t tid)
{
	pthread_mutex_lock(&tracer->lock);
	MF_EACH(held, &tracer->reapable)
		if (*held == tid)
			*held = tracer->reapable.items[--tracer->reapable.count];
	pthread_mutex_unlock(&tracer->lock);
}

// Exec waits until the siblings that it killed are reaped, and holds a lock meanwhile that
// PTRACE_SEIZE needs. With one sibling attached and another being seized, both sides would wait forever.
static void guard_against_exec(const struct mf_tracer *tracer)
{
	MF_EACH(tid, &tracer->reapable) {
		siginfo_t event;
		if (peek(*tid, &event) && has_ended(&event))
			reap(*tid);
	}
}

static enum mf_stop_result seize(struct mf_proc_thread *thread)
{
	struct mf_proc_status status = { 0 };
	pid_t rival = 0;
	for (int try = 0; try < SEIZE_TRIES; try++) {
		if (ptrace(PTRACE_SEIZE, thread->tid, NULL, NULL) == 0) {
			thread->rival = 0;
			return MF_STOP_OK;
		}
		// EPERM is also the answer for a thread that is ending.
		if (errno == ESRCH || !mf_proc_thread_read_status(thread, &status) || !status.has_memory)
			return MF_STOP_GONE;
		if (status.tracer && status.tracer == thread->rival) // we have waited for that one in vain before
			return MF_STOP_TRACED;
		rival = status.tracer ? status.tracer : rival;
		mf_sleep(SEIZE_RETRY_PAUSE);
	}
	thread->rival = rival;
	return rival ? MF_STOP_TRACED : MF_STOP_REFUSED;
}

enum mf_stop_result mf_stop_request(struct mf_tracer *tracer, struct mf_proc_thread *thread, struct mf_stop *ret)
{
	*ret = (struct mf_stop){ .thread = thread };
	enum mf_stop_result result = make_room_for_reapable(tracer) ? seize(thread) : MF_STOP_NO_MEMORY;
	if (result != MF_STOP_OK)
		return result;
	ret->attached = true;
	tracer->attached++;
	if (!is_leader(thread))
		add_reapable(tracer, thread->tid);
	ret->requested_at = mf_now();
	return ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL) == 0 ? MF_STOP_OK : MF_STOP_GONE;
}

static void wait_for_sigchld(struct mf_tracer *tracer, uint64_t timeout)
{
	sigset_t sigchld;
	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	struct timespec span = mf_timespec(timeout);
	tracer->took_sigchld |= sigtimedwait(&sigchld, NULL, &span) == SIGCHLD;
}

static enum mf_stop_result wait_for_event(struct mf_tracer *tracer, struct mf_stop *stop, uint64_t deadline,
					  siginfo_t *ret)
{
	struct mf_proc_thread *thread = stop->thread;
	bool spin = !stop->was_awaited &&
		    (thread->spin_misses < MAX_SPIN_MISSES || ++thread->stops % STOPS_BETWEEN_SPIN_TRIALS == 0);
	stop->was_awaited = true;
	uint64_t spin_until = spin ? mf_now() + SPIN_TIME : 0;
	uint64_t slice = FIRST_WAIT_SLICE;
	while (peek(thread->tid, ret)) {
		if (ret->si_pid) {
			if (spin) {
				stop->outlasted_spin = slice != FIRST_WAIT_SLICE;
				thread->spin_misses = stop->outlasted_spin ? thread->spin_misses + 1 : 0;
			}
			return has_ended(ret) ? MF_STOP_GONE : MF_STOP_OK;
		}
		uint64_t now = mf_now();
		if (now >= deadline)
			return MF_STOP_TIMED_OUT;
		if (now >= spin_until) {
			wait_for_sigchld(tracer, slice);
			slice = MF_MIN(2 * slice, MAX_WAIT_SLICE);
		}
	}
	return MF_STOP_GONE;
}

enum mf_stop_result mf_stop_await(struct mf_tracer *tracer, struct mf_stop *stop, uint64_t deadline,
				  struct mf_position *ret)
{
	siginfo_t event;
	enum mf_stop_result result = wait_for_event(tracer, stop, MF_MIN(deadline, tracer->limit), &event);
	if (result != MF_STOP_OK)
		return result;
	int status = read_stop_status(stop->thread->tid, &event);
	if (!status)
		return MF_STOP_GONE;
	stop->arrived = true;
	int signal = status & UCHAR_MAX;
	if (status >> CHAR_BIT == PTRACE_EVENT_STOP)
		stop->job_stopped = signal != SIGTRAP;
	else
		stop->signal = signal;

	if (!mf_position_of_stopped_thread(stop->thread->tid, ret))
		return MF_STOP_GONE;
	mf_find_stopped_call(&stop->thread->live->target, ret);
	return MF_STOP_OK;
}

bool mf_stop_arrives(struct mf_tracer *tracer, struct mf_stop *stop, uint64_t deadline)
{
	siginfo_t event;
	return wait_for_event(tracer, stop, deadline, &event) != MF_STOP_TIMED_OUT;
}

static bool detach(const struct mf_stop *stop)
{
	pid_t tid = stop->thread->tid;
	if (stop->arrived && ptrace(PTRACE_DETACH, tid, NULL, (void *)(uintptr_t)stop->signal) == 0)
		return true;
	siginfo_t event;
	if (is_leader(stop->thread) || !peek(tid, &event) || !has_ended(&event))
		return false;
	reap(tid);
	return true;
}

uint64_t mf_stop_release(struct mf_tracer *tracer, struct mf_stop *stop)
{
	if (!stop->attached)
		return 0;
	// Detaching fails if the thread has not stopped yet, is being killed, or has a new id after exec.
	if (detach(stop))
		remove_reapable(tracer, stop->thread->tid);
	else
		tracer->must_end = true;
	stop->attached = false;
	tracer->attached--;
	uint64_t duration = mf_now() - stop->requested_at;
	stop->thread->was_just_released = true;
	stop->thread->releases++;
	// After we move to another CPU, polling deserves another try.
	if (stop->outlasted_spin && !tracer->attached && !tracer->must_end &&
	    mf_affinity_look(&tracer->affinity, stop->thread))
		stop->thread->spin_misses = MF_MIN(stop->thread->spin_misses, MAX_SPIN_MISSES - 1);
	return duration;
}

bool mf_tracer_must_end(const struct mf_tracer *tracer)
{
	return tracer->must_end || mf_now() >= tracer->limit;
}

bool mf_tracer_has_unreleased_thread(const struct mf_tracer *tracer)
{
	return tracer->must_end;
}

const char *mf_tracer_end_reason(const struct mf_tracer *tracer)
{
	return mf_now() >= tracer->limit ? "the time for sampling was up" :
					   "the reading was broken off, to withdraw a stop that could not be ended";
}

void mf_tracer_limit(struct mf_tracer *tracer, uint64_t nanoseconds)
{
	if (__builtin_add_overflow(mf_now(), nanoseconds, &tracer->limit))
		tracer->limit = UINT64_MAX;
}

static void *run_steps(void *arg)
{
	struct mf_tracer *tracer = arg;
	prctl(PR_SET_TIMERSLACK, 1UL);
	while (!tracer->finished && !tracer->must_end) {
		tracer->finished = !tracer->step(tracer, tracer->arg);
		// Signals merge, so a SIGCHLD that we consumed may also have stood for a child of our own process.
		if (tracer->took_sigchld)
			kill(getpid(), SIGCHLD);
		tracer->took_sigchld = false;
		if (!tracer->finished && !tracer->must_end)
			mf_affinity_move(&tracer->affinity);
	}
	if (mf_allocation_failures())
		tracer->shortage = mf_allocation_errno();
	pthread_mutex_lock(&tracer->lock);
	tracer->thread_is_ending = true;
	pthread_mutex_unlock(&tracer->lock);
	pthread_cond_signal(&tracer->thread_ends);
	return NULL;
}

static void watch_until_end(struct mf_tracer *tracer, pthread_t thread)
{
	pthread_mutex_lock(&tracer->lock);
	while (!tracer->thread_is_ending) {
		struct timespec deadline = mf_timespec(mf_now() + WATCHDOG_PERIOD);
		if (pthread_cond_timedwait(&tracer->thread_ends, &tracer->lock, &deadline) == ETIMEDOUT)
			guard_against_exec(tracer);
	}
	pthread_mutex_unlock(&tracer->lock);
	pthread_join(thread, NULL);
}

// Setting the time of day must not delay the watchdog.
static void init_monotonic_condition(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
	pthread_condattr_destroy(&attributes);
}

struct mf_error *mf_trace(bool (*step)(struct mf_tracer *tracer, void *arg), void *arg)
{
	struct mf_tracer tracer = { .step = step, .arg = arg, .limit = UINT64_MAX, .lock = PTHREAD_MUTEX_INITIALIZER };
	init_monotonic_condition(&tracer.thread_ends);
	int failure = 0;
	while (!tracer.finished && !failure) {
		pthread_t thread;
		tracer.must_end = tracer.thread_is_ending = false;
		tracer.reapable.count = 0;
		failure = mf_start_quiet_thread(&thread, NULL, run_steps, &tracer);
		if (!failure)
			watch_until_end(&tracer, thread);
	}
	pthread_cond_destroy(&tracer.thread_ends);
	mf_vec_free(&tracer.reapable);
	mf_count_if_shortage(tracer.shortage);
	return failure ? mf_error_os(failure, "start the tracing thread") : NULL;
}
