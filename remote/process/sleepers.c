#include "process/sleepers.h"

// Fewer are cheap to look at.
#define MIN_SLEEPERS 32
#define MIN_SLEEPERS_FOR_EACH_WATCHED 4 // which costs two more reads
// A look at every thread, at which those that have calmed down become sleepers.
#define TIME_BETWEEN_ROLL_CALLS (2 * MF_SECOND)
// A thread that keeps waking is watched ever longer. The first time, it may have been our own stop that woke it.
#define FIRST_WATCH (100 * MF_MILLISECOND)
#define WATCH_GROWTH 8
#define LONGEST_WATCH (60 * MF_SECOND)
// What may go unseen: one part in this many of the process's run time, and a few ticks besides.
#define RUN_TIME_FOR_EACH_UNSEEN 100
#define SPARE_TICKS 3
#define LONGEST_SCHEDULER_TICK (10 * MF_MILLISECOND)
// The clock and the watched threads' times fit together only if the latter stood still meanwhile.
#define READINGS 3

static bool sum_watched(const struct mf_sleepers *sleepers, uint64_t *ret)
{
	*ret = 0;
	MF_EACH(thread, &sleepers->watched) {
		struct mf_activity activity;
		if (!mf_proc_thread_read_activity(&(*thread)->tracked.proc, &activity) ||
		    (*thread)->tracked.proc.lacks_schedstat)
			return false;
		*ret += activity.run_time;
	}
	return true;
}

static bool read_sleepers_time(const struct mf_sleepers *sleepers, pid_t pid, uint64_t *ret)
{
	clockid_t clock;
	uint64_t after;
	if (clock_getcpuclockid(pid, &clock) != 0 || !sum_watched(sleepers, &after))
		return false;
	for (int reading = 0; reading < READINGS; reading++) {
		uint64_t before = after;
		struct timespec total;
		if (clock_gettime(clock, &total) != 0 || !sum_watched(sleepers, &after))
			return false;
		*ret = mf_nanoseconds(total) - after;
		if (before == after)
			return true;
	}
	return false;
}

bool mf_sleepers_are_asleep(struct mf_sleepers *sleepers, pid_t pid)
{
	uint64_t now = mf_now();
	if (!sleepers->ticks++)
		sleepers->first_tick = now;
	uint64_t period = (now - sleepers->first_tick) / sleepers->ticks;
	uint64_t before = sleepers->baseline;
	bool had_baseline = sleepers->has_baseline;
	sleepers->has_baseline = sleepers->next_roll_call && sleepers->unseen <= SPARE_TICKS * period &&
				 read_sleepers_time(sleepers, pid, &sleepers->baseline);
	bool are_asleep = had_baseline && sleepers->has_baseline && sleepers->baseline == before &&
			  now < sleepers->next_roll_call;
	sleepers->were_passed_over |= are_asleep;
	return are_asleep;
}

static void note_activity(struct mf_sleepers *sleepers, struct mf_listed_thread *thread, uint64_t now)
{
	struct mf_sleep_record *record = &thread->sleep;
	struct mf_activity before = record->activity;
	record->activity = thread->tracked.activity;
	if (!before.times_scheduled || mf_activity_equal(before, thread->tracked.activity))
		return;
	record->watch = record->watch ? MF_MIN(record->watch * WATCH_GROWTH, LONGEST_WATCH) : FIRST_WATCH;
	record->watched_until = now + record->watch;
	uint64_t run_time = thread->tracked.activity.run_time - before.run_time;
	if (record->is_sleeper && sleepers->were_passed_over)
		sleepers->unseen += MF_MIN(run_time, LONGEST_SCHEDULER_TICK);
	else
		sleepers->unseen -= MF_MIN(run_time / RUN_TIME_FOR_EACH_UNSEEN, sleepers->unseen);
}

void mf_sleepers_regroup(struct mf_sleepers *sleepers, const struct mf_threads *threads,
			 const struct mf_program *program, bool needs_stacks)
{
	uint64_t now = mf_now();
	bool is_stored = true;
	sleepers->watched.count = 0;
	MF_EACH(entry, &threads->list) {
		struct mf_listed_thread *thread = *entry;
		note_activity(sleepers, thread, now);
		bool is_sleeper = thread->tracked.was_waiting &&
				  (mf_thread_stack_is_current(&thread->tracked, program) || !needs_stacks) &&
				  !thread->tracked.proc.lacks_schedstat && now >= thread->sleep.watched_until;
		sleepers->has_baseline &= is_sleeper == thread->sleep.is_sleeper;
		thread->sleep.is_sleeper = is_sleeper;
		is_stored &= is_sleeper || mf_vec_push(&sleepers->watched, thread);
	}
	sleepers->were_passed_over = false;
	size_t count = threads->list.count - sleepers->watched.count;
	if (is_stored && count >= MIN_SLEEPERS && count > MIN_SLEEPERS_FOR_EACH_WATCHED * sleepers->watched.count)
		sleepers->next_roll_call = now + TIME_BETWEEN_ROLL_CALLS;
	else
		mf_sleepers_forget(sleepers);
}

void mf_sleepers_forget(struct mf_sleepers *sleepers)
{
	sleepers->has_baseline = false;
	sleepers->watched.count = 0;
	sleepers->next_roll_call = 0;
}
