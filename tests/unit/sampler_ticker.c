// The ticker is given its times, so these tests cover minutes of a recording without waiting.
#include "record/ticker.h"
#include "unit.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#define RATE 100
#define PERIOD (1.0 / RATE)
#define TICKS 100000
#define PHASES 10
// Of a share of TICKS. It is more than five standard deviations, so any seed passes.
#define TOLERANCE 0.005

static struct ticker seeded(void)
{
	struct ticker ticker;
	ticker_start(&ticker, RATE);
	memset(ticker.random_state, 1, sizeof ticker.random_state);
	return ticker;
}

static void each_slot_has_one_tick(void **state)
{
	struct ticker ticker = seeded();
	for (int slot = 0; slot < TICKS; slot++) {
		assert_int_equal(floor(ticker.next_moment / PERIOD), slot);
		assert_int_equal(ticker_skip_overdue(&ticker, ticker.next_moment), 0);
		assert_int_equal(ticker_consume(&ticker, ticker.next_moment), 1);
	}
}

static void expect_even_phases(double rhythm)
{
	struct ticker ticker = seeded();
	int ticks_in_phase[PHASES] = { 0 };
	for (int i = 0; i < TICKS; i++) {
		ticks_in_phase[(int)(fmod(ticker.next_moment, rhythm) / rhythm * PHASES) % PHASES]++;
		ticker_consume(&ticker, 0);
	}
	for (int phase = 0; phase < PHASES; phase++)
		assert_near((double)ticks_in_phase[phase] / TICKS, 1.0 / PHASES, TOLERANCE);
}

static void no_rhythm_keeps_step_with_the_ticks(void **state)
{
	for (int factor = 1; factor <= 4; factor++) {
		expect_even_phases(PERIOD * factor);
		expect_even_phases(PERIOD / factor);
	}
}

static void two_recordings_tick_at_different_moments(void **state)
{
	struct ticker first;
	struct ticker second;
	ticker_start(&first, RATE);
	ticker_start(&second, RATE);
	assert_true(first.next_moment != second.next_moment);
}

static void tick_is_given_up_only_when_a_whole_period_late(void **state)
{
	struct ticker ticker = seeded();
	double due = ticker.next_moment;
	assert_int_equal(ticker_skip_overdue(&ticker, due - PERIOD), 0);
	assert_int_equal(ticker_skip_overdue(&ticker, due + 0.99 * PERIOD), 0);
	assert_true(ticker.next_moment == due);

	double late = due + 3.5 * PERIOD;
	assert_int_equal(ticker_skip_overdue(&ticker, late), 3);
	assert_true(ticker.next_moment <= late && late < ticker.next_moment + PERIOD);
}

static void every_slot_is_counted_once_whatever_the_delays(void **state)
{
	enum { LONGEST_DELAY = 7 }; // in periods
	struct ticker ticker = seeded();
	uint64_t counted = 0;
	for (int i = 0; i < TICKS; i++) {
		double delay = i % LONGEST_DELAY * PERIOD;
		bool woke_late = i % 2; // or else the sample had to wait for a system call
		double end = ticker.next_moment + delay;
		counted += woke_late ? ticker_skip_overdue(&ticker, end) : 0;
		counted += ticker_consume(&ticker, woke_late ? 0 : end);
		assert_int_equal(floor(ticker.next_moment / PERIOD), counted);
		assert_true(woke_late || ticker.next_moment >= end);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_slot_has_one_tick),
		cmocka_unit_test(no_rhythm_keeps_step_with_the_ticks),
		cmocka_unit_test(two_recordings_tick_at_different_moments),
		cmocka_unit_test(tick_is_given_up_only_when_a_whole_period_late),
		cmocka_unit_test(every_slot_is_counted_once_whatever_the_delays),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
