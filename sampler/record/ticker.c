#include "record/ticker.h"

#include "common/cli.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1e9

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / NS_PER_SECOND;
}

static sigset_t handled_signals(void)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // not under nohup
		sigaddset(&set, SIGHUP);
	cli_add_suspend_signals(&set);
	return set;
}

static void advance(struct ticker *ticker, uint64_t slots)
{
	ticker->next_slot += slots;
	ticker->next_moment = ((double)ticker->next_slot + erand48(ticker->random_state)) * ticker->period;
}

bool ticker_init(struct ticker *ticker, pid_t target, double rate, double duration)
{
	sigset_t set = handled_signals();
	sigprocmask(SIG_BLOCK, &set, NULL);
	*ticker = (struct ticker){
		.period = 1 / rate,
		.duration = duration > 0 ? duration : INFINITY,
		.start = now(),
		.target = (int)syscall(SYS_pidfd_open, target, 0),
	};
	if (getrandom(ticker->random_state, sizeof ticker->random_state, GRND_NONBLOCK) < 0)
		ticker->random_state[1] = (unsigned short)getpid();
	advance(ticker, 0);
	ticker->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	return ticker->signals >= 0;
}

// No thread of the target is held between ticks, so this is the time for it.
static void suspend(int signal)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, signal);
	raise(signal);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void take_signals(struct ticker *ticker)
{
	sigset_t suspending;
	sigemptyset(&suspending);
	cli_add_suspend_signals(&suspending);
	struct signalfd_siginfo info;
	while (read(ticker->signals, &info, sizeof info) == sizeof info) {
		if (sigismember(&suspending, (int)info.ssi_signo))
			suspend((int)info.ssi_signo);
		else
			ticker->end = TICKER_INTERRUPTED;
	}
}

// Looks for signals even when `moment` has passed. Gives the time since the start.
static double sleep_until(struct ticker *ticker, double moment)
{
	double elapsed = now() - ticker->start;
	do {
		double left = fmax(moment - elapsed, 0);
		struct timespec timeout = { (time_t)left, (long)((left - floor(left)) * NS_PER_SECOND) };
		struct pollfd events[] = { { ticker->signals, POLLIN, 0 }, { ticker->target, POLLIN, 0 } };
		ppoll(events, COUNT(events), &timeout, NULL);
		if (events[1].revents)
			ticker->end = TICKER_TARGET_ENDED;
		if (events[0].revents)
			take_signals(ticker);
		elapsed = now() - ticker->start;
	} while (ticker->end == TICKER_RUNNING && elapsed < moment);
	return elapsed;
}

bool ticker_wait(struct ticker *ticker, struct stats *stats)
{
	double moment = ticker->next_moment;
	stats->seconds = fmin(sleep_until(ticker, fmin(moment, ticker->duration)), ticker->duration);
	if (ticker->end == TICKER_RUNNING && stats->seconds >= ticker->duration)
		ticker->end = TICKER_TIME_UP;

	// A tick that is a little late still counts. One that is a whole period late is given up.
	double overdue = floor((stats->seconds - moment) / ticker->period);
	uint64_t missed = overdue > 0 ? (uint64_t)overdue : 0;
	bool due = ticker->end == TICKER_RUNNING;
	advance(ticker, missed + due);
	ticker->last_tick = stats->seconds;
	stats->ticks = ticker->next_slot;
	stats->ticks_missed += missed;
	return due;
}

uint64_t ticker_take_within(struct ticker *ticker, struct stats *stats, uint64_t nanoseconds)
{
	double end = fmin(ticker->last_tick + (double)nanoseconds / NS_PER_SECOND, ticker->duration);
	uint64_t taken = 0;
	for (; nanoseconds && ticker->next_moment < end; taken++)
		advance(ticker, 1);
	stats->ticks = ticker->next_slot;
	return taken;
}

void ticker_deinit(struct ticker *ticker)
{
	take_signals(ticker);
	close(ticker->signals);
	if (ticker->target >= 0)
		close(ticker->target);
	sigset_t set = handled_signals();
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}
