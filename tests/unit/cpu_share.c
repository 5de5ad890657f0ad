// Made-up readings of the scheduler's counters, for threads that get a known share of a CPU.
#include "capture/cpu_share.h"
#include "unit.h"

#define TICK (10 * MF_MILLISECOND)
#define TICKS_PER_SECOND 100
#define TICKS 10000
#define TID 4121
#define TOLERANCE 0.01

struct thread {
	struct mf_cpu_share share;
	struct mf_activity activity;
};

static struct thread new_thread(pid_t tid)
{
	struct thread thread = { 0 };
	mf_cpu_share_init(&thread.share, tid);
	return thread;
}

// The share of `ticks` at which the thread is due, if each tick adds `step` to its counters.
static double share_due(struct thread *thread, int ticks, struct mf_activity step)
{
	int due = 0;
	for (int i = 0; i < ticks; i++) {
		thread->activity.run_time += step.run_time;
		thread->activity.queue_time += step.queue_time;
		thread->activity.times_scheduled += step.times_scheduled;
		due += mf_cpu_share_is_due(&thread->share, thread->activity);
	}
	return (double)due / ticks;
}

static struct mf_activity running_for(uint64_t time)
{
	return (struct mf_activity){ .run_time = time, .queue_time = TICK - time, .times_scheduled = 1 };
}

static void thread_with_a_cpu_of_its_own_is_always_due(void **state)
{
	struct thread thread = new_thread(TID);
	assert_true(share_due(&thread, TICKS, running_for(TICK)) == 1);
}

static void waking_after_our_stops_is_not_queueing(void **state)
{
	struct thread thread = new_thread(TID);
	assert_true(share_due(&thread, TICKS, running_for(TICK - 50 * MF_MICROSECOND)) == 1);
}

static void thread_is_due_at_its_share_of_a_cpu(void **state)
{
	for (uint64_t time = MF_MILLISECOND; time < TICK; time += MF_MILLISECOND) {
		struct thread thread = new_thread(TID);
		assert_near(share_due(&thread, TICKS, running_for(time)), (double)time / TICK, TOLERANCE);
	}
}

// The kernel adds a wait to the counters only when the wait ends, so most ticks show no change.
static void turns_that_last_several_ticks_average_out(void **state)
{
	enum { TICKS_PER_TURN = 4 };
	const struct mf_activity turn = { .run_time = TICK,
					  .queue_time = (TICKS_PER_TURN - 1) * TICK,
					  .times_scheduled = 1 };
	struct thread thread = new_thread(TID);
	double due = 0;
	for (int i = 0; i < TICKS / TICKS_PER_TURN; i++) {
		due += share_due(&thread, 1, turn);
		due += share_due(&thread, TICKS_PER_TURN - 1, (struct mf_activity){ 0 }) * (TICKS_PER_TURN - 1);
	}
	assert_near(due / TICKS, 1.0 / TICKS_PER_TURN, TOLERANCE);
}

static void expect_share_after_a_second(struct thread *thread, uint64_t time)
{
	share_due(thread, TICKS_PER_SECOND, running_for(time));
	// Over so few ticks, rounding adds one sample to the error.
	assert_near(share_due(thread, TICKS_PER_SECOND, running_for(time)), (double)time / TICK,
		    TOLERANCE + 1.0 / TICKS_PER_SECOND);
}

static void share_follows_the_phases_of_a_program(void **state)
{
	struct thread thread = new_thread(TID);
	expect_share_after_a_second(&thread, TICK);
	expect_share_after_a_second(&thread, TICK / 4);
	expect_share_after_a_second(&thread, TICK);
}

static void long_life_before_the_recording_is_soon_forgotten(void **state)
{
	struct thread thread = new_thread(TID);
	thread.activity = (struct mf_activity){ .queue_time = 1000000 * MF_SECOND, .times_scheduled = 1 };
	expect_share_after_a_second(&thread, TICK);
}

static void threads_that_live_for_one_tick_get_their_share(void **state)
{
	double due = 0;
	for (pid_t tid = TID; tid < TID + TICKS; tid++) {
		struct thread thread = new_thread(tid);
		due += share_due(&thread, 1, running_for(TICK / 4));
	}
	// The hash of the id decides like a die, which adds to the error.
	assert_near(due / TICKS, 1.0 / 4, 2 * TOLERANCE);
}

// The samples that count in all and in calls, as shares of the ticks, if only one tick in `period` finds the thread
// outside a call.
static void weigh_ticks(uint64_t run_time, int period, double system_share, double *all, double *in_calls)
{
	struct thread thread = new_thread(TID);
	*all = *in_calls = 0;
	for (int i = 0; i < TICKS; i++) {
		bool is_in_call = i % period;
		if (share_due(&thread, 1, running_for(run_time)) == 0)
			continue;
		double weight = (double)mf_cpu_share_weigh(&thread.share, is_in_call, system_share) / TICKS;
		*all += weight;
		*in_calls += is_in_call ? weight : 0;
	}
}

static void thread_that_is_seldom_met_at_work_gets_its_share(void **state)
{
	enum { PERIOD = 20 };
	const double system_share = 0.1;
	double all;
	double in_calls;
	weigh_ticks(TICK / 4, PERIOD, system_share, &all, &in_calls);
	assert_near(all, 1.0 / 4, TOLERANCE);
	assert_near(in_calls / all, system_share, TOLERANCE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(thread_with_a_cpu_of_its_own_is_always_due),
		cmocka_unit_test(waking_after_our_stops_is_not_queueing),
		cmocka_unit_test(thread_is_due_at_its_share_of_a_cpu),
		cmocka_unit_test(turns_that_last_several_ticks_average_out),
		cmocka_unit_test(share_follows_the_phases_of_a_program),
		cmocka_unit_test(long_life_before_the_recording_is_soon_forgotten),
		cmocka_unit_test(threads_that_live_for_one_tick_get_their_share),
		cmocka_unit_test(thread_that_is_seldom_met_at_work_gets_its_share),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
