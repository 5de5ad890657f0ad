#include "kernel/clock.h"

#include "kernel/refusal.h"
#include "target/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// A change of period costs each CPU an interrupt, and the part of a period that had passed.
#define TICKS_PER_PERIOD 16
#define SHORTEST_PERIOD_LIFE 0.1 // seconds
// How far a period may stray from the rate's: by chance, and again to make up for earlier periods.
#define SPREAD 0.1

static double life_in_ticks(const struct mf_pace *pace)
{
	return MF_MAX(TICKS_PER_PERIOD, SHORTEST_PERIOD_LIFE * pace->rate);
}

static void choose_period(struct mf_pace *pace, uint64_t now)
{
	double ticks = life_in_ticks(pace);
	pace->owed = MF_MAX(-SPREAD * ticks, MF_MIN(pace->owed, SPREAD * ticks));
	double chance = SPREAD * (erand48(pace->random_state) - erand48(pace->random_state));
	double lost_at_change = 1.0 / 2; // ticks, on average
	pace->period = (uint64_t)(MF_SECOND / (pace->rate * (1 + chance + (pace->owed + lost_at_change) / ticks)));
	pace->since = now;
}

void mf_pace_start(struct mf_pace *pace, double rate, uint64_t now)
{
	*pace = (struct mf_pace){ .rate = rate };
	memcpy(pace->random_state, &now, sizeof pace->random_state);
	choose_period(pace, now);
}

bool mf_pace_advance(struct mf_pace *pace, uint64_t now)
{
	double due = (double)(now - pace->since) / MF_SECOND * pace->rate;
	if (due < life_in_ticks(pace))
		return false;
	uint64_t ticked = (now - pace->since) / pace->period;
	pace->owed += due - (double)ticked;
	choose_period(pace, now);
	return true;
}

bool mf_clock_would_be_throttled(double rate)
{
	char *limit = mf_proc_read(AT_FDCWD, "/proc/sys/kernel/perf_event_max_sample_rate", NULL);
	bool is_beyond = limit && rate * (1 + 2 * SPREAD) > (double)strtoul(limit, NULL, 10);
	free(limit);
	return is_beyond;
}

struct mf_error *mf_clock_open(struct mf_clock *clock, int program, double rate)
{
	mf_pace_start(&clock->pace, rate, mf_now());
	struct perf_event_attr timer = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof timer,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = clock->pace.period,
		.disabled = true,
	};
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	if (!mf_vec_reserve(&clock->timers, (size_t)cpus))
		return mf_error_no_memory();
	for (long cpu = 0; cpu < cpus; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		if (fd < 0 && errno == ENODEV) // the CPU is offline
			continue;
		if (fd >= 0)
			clock->timers.items[clock->timers.count++] = fd;
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, program) != 0)
			return mf_explain_refusal("start a timer on each CPU", errno);
	}
	return NULL;
}

static void tell_timers(const struct mf_clock *clock, unsigned long request, const void *argument)
{
	MF_EACH(timer, &clock->timers)
		ioctl(*timer, request, argument);
}

void mf_clock_add_user(struct mf_clock *clock)
{
	if (clock->users++)
		return;
	clock->pace.since = mf_now();
	tell_timers(clock, PERF_EVENT_IOC_ENABLE, NULL);
}

void mf_clock_remove_user(struct mf_clock *clock)
{
	if (!--clock->users)
		tell_timers(clock, PERF_EVENT_IOC_DISABLE, NULL);
}

void mf_clock_vary(struct mf_clock *clock)
{
	if (clock->users && mf_pace_advance(&clock->pace, mf_now()))
		tell_timers(clock, PERF_EVENT_IOC_PERIOD, &clock->pace.period);
}

void mf_clock_close(struct mf_clock *clock)
{
	MF_EACH(timer, &clock->timers)
		close(*timer);
	mf_vec_free(&clock->timers);
}
