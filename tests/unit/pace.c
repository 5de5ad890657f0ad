// The periods of the kernel's clock.
#include "kernel/clock.h"
#include "unit.h"

#define HARVEST_INTERVAL (10 * MF_MILLISECOND)
#define SECONDS 100
#define PHASES 10
#define TOLERANCE 0.01

struct ticks {
	unsigned total, by_phase[PHASES]; // of work that repeats at exactly the rate
};

static struct ticks simulate(double rate)
{
	struct ticks ticks = { 0 };
	struct mf_pace pace;
	uint64_t now = MF_SECOND;
	uint64_t cycle = (uint64_t)(MF_SECOND / rate);
	mf_pace_start(&pace, rate, now);
	for (uint64_t next = now + pace.period; now < (SECONDS + 1) * MF_SECOND;) {
		for (now += HARVEST_INTERVAL; next <= now; next += pace.period, ticks.total++)
			ticks.by_phase[next % cycle * PHASES / cycle]++;
		if (mf_pace_advance(&pace, now))
			next = now + pace.period;
	}
	return ticks;
}

static const double rates[] = { 100, 997, MF_MAX_CLOCK_RATE };

static void the_rate_is_held_though_each_change_loses_part_of_a_period(void **state)
{
	MF_EACH_IN(rate, rates)
		assert_int_in_range(simulate(*rate).total, (uint64_t)(*rate * SECONDS * (1 - TOLERANCE)),
				    (uint64_t)(*rate * SECONDS * (1 + TOLERANCE)));
}

static void work_of_the_same_period_is_met_in_every_phase(void **state)
{
	MF_EACH_IN(rate, rates) {
		struct ticks ticks = simulate(*rate);
		MF_EACH_IN(count, ticks.by_phase)
			assert_int_in_range(*count, ticks.total / PHASES / 2, 2 * ticks.total / PHASES);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rate_is_held_though_each_change_loses_part_of_a_period),
		cmocka_unit_test(work_of_the_same_period_is_met_in_every_phase),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
