#include "stack/sleepers.h"

// Fewer are cheap to look at.
#define MIN_SLEEPERS 32
#define MIN_SLEEPERS_FOR_EACH_WATCHED 4 // which costs two more reads
#define TIME_BETWEEN_ROLL_CALLS (2 * MF_SECOND)
#define ALL_WATCHED_TIME MF_SECOND
// The first time, it may have been our own stop that woke it.
#define FIRST_WATCH (100 * MF_MILLISECOND)
#define WATCH_GROWTH 8
#define LONGEST_WATCH (60 * MF_SECOND)
#define READINGS 3

static bool sum_watched(const struct mf_sleepers *sleepers, uint64_t *ret)
{
	*ret = 0;
	MF_EACH(thread, &sleepers->watched) {
		struct mf_activity activity;
		if (!mf_task_read_activity(&(*thread)->task, &activity) || (*thread)->task.lacks_schedstat)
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
	uint64_t before = sleepers->baseline;
	bool had_baseline = sleepers->has_baseline;
	sleepers->has_baseline = sleepers->next_roll_call && now >= sleepers->all_watched_until &&
				 read_sleepers_time(sleepers, pid, &sleepers->baseline);
	return had_baseline && sleepers->has_baseline && sleepers->baseline == before && now < sleepers->next_roll_call;
}

// Gives true if it has woken from a sleep.
static bool note_activity(struct mf_tracked_thread *thread, uint64_t now)
{
	struct mf_sleep_record *record = &thread->sleep;
	bool is_first_look = !record->activity.times_scheduled;
	bool has_run = !is_first_look && !mf_activity_equal(record->activity, thread->activity);
	record->activity = thread->activity;
	if (has_run) {
		record->watch = record->watch ? MF_MIN(record->watch * WATCH_GROWTH, LONGEST_WATCH) : FIRST_WATCH;
		record->watched_until = now + record->watch;
	}
	return has_run && record->is_sleeper;
}

void mf_sleepers_regroup(struct mf_sleepers *sleepers, const struct mf_threads *threads, bool needs_views)
{
	uint64_t now = mf_now();
	bool is_stored = true;
	sleepers->watched.count = 0;
	MF_EACH(entry, &threads->list) {
		struct mf_tracked_thread *thread = *entry;
		if (note_activity(thread, now))
			sleepers->all_watched_until = now + ALL_WATCHED_TIME;
		bool is_sleeper = thread->was_waiting && (thread->view_is_current || !needs_views) &&
				  !thread->task.lacks_schedstat && now >= thread->sleep.watched_until;
		sleepers->has_baseline &= is_sleeper == thread->sleep.is_sleeper;
		thread->sleep.is_sleeper = is_sleeper;
		is_stored &= is_sleeper || mf_vec_push(&sleepers->watched, thread);
	}
	size_t count = threads->list.count - sleepers->watched.count;
	if (is_stored && count >= MIN_SLEEPERS && count > MIN_SLEEPERS_FOR_EACH_WATCHED * sleepers->watched.count)
		sleepers->next_roll_call = now + TIME_BETWEEN_ROLL_CALLS;
	else
		mf_sleepers_forget(sleepers);
}

void mf_sleepers_forget(struct mf_sleepers *sleepers)
{
	sleepers->has_baseline = false;
	sleepers->watched.count = sleepers->next_roll_call = 0;
}
