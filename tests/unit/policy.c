// What each way of capturing does about doubts.
#include "capture/policy.h"
#include "unit.h"

// More than any way makes.
#define ENDLESS 100
#define DOUBTS 22

static enum mf_decision decide_first(enum mf_way way, enum mf_purpose purpose, mf_doubts doubts)
{
	return mf_decide((struct mf_case){ way, purpose, .may_stop = true, .doubts = doubts });
}

// When every attempt has the same doubts.
static enum mf_decision decide_finally(enum mf_way way, enum mf_purpose purpose, mf_doubts doubts)
{
	for (int attempt = 0; attempt < ENDLESS; attempt++) {
		enum mf_decision decision = mf_decide((struct mf_case){ way, purpose, attempt, true, doubts });
		if (decision == MF_ACCEPT || decision == MF_DROP)
			return decision;
	}
	fail_msg("way %d retries doubts %#x for ever", way, doubts);
	return MF_RETRY;
}

static void every_way_comes_to_an_end_and_never_accepts_what_is_unusable(void **state)
{
	for (enum mf_way way = 0; way < MF_WAYS; way++) {
		for (enum mf_purpose purpose = MF_FOR_DUMP; purpose <= MF_FOR_SAMPLE; purpose++) {
			assert_int_equal(decide_first(way, purpose, 0), MF_ACCEPT);
			for (mf_doubts doubts = 1; doubts < 1U << DOUBTS; doubts++)
				if (decide_finally(way, purpose, doubts) == MF_ACCEPT)
					assert_false(doubts & MF_UNUSABLE);
		}
	}
}

static void a_dump_keeps_every_stack_that_can_be_shown(void **state)
{
	mf_doubts usable = ((1U << DOUBTS) - 1) & ~MF_UNUSABLE;
	for (enum mf_way way = 0; way < MF_WAYS; way++)
		assert_int_equal(decide_finally(way, MF_FOR_DUMP, usable), MF_ACCEPT);
}

static void lack_of_memory_costs_the_target_no_second_stop(void **state)
{
	assert_int_equal(decide_first(MF_WAY_STOP, MF_FOR_DUMP, MF_DOUBT_NO_MEMORY), MF_DROP);
	assert_int_equal(decide_first(MF_WAY_PROC, MF_FOR_DUMP, MF_DOUBT_NO_MEMORY | MF_DOUBT_NEEDS_REGISTERS),
			 MF_DROP);
}

static void a_gap_is_retried_only_if_the_thread_moves_on(void **state)
{
	assert_int_equal(decide_first(MF_WAY_STOP, MF_FOR_SAMPLE, MF_DOUBT_PYTHON_GAP), MF_RETRY);
	assert_int_equal(decide_finally(MF_WAY_STOP, MF_FOR_SAMPLE, MF_DOUBT_PYTHON_GAP), MF_ACCEPT);
	for (enum mf_way way = MF_WAY_STOP_IN_WAIT; way < MF_WAYS; way++)
		assert_int_equal(decide_first(way, MF_FOR_SAMPLE, MF_DOUBT_PYTHON_GAP),
				 way == MF_WAY_INTERRUPT || way == MF_WAY_GLIMPSE ? MF_RETRY : MF_ACCEPT);
}

static void a_waiting_thread_is_stopped_only_for_registers_and_only_if_that_is_allowed(void **state)
{
	for (unsigned bit = 0; bit < DOUBTS; bit++)
		assert_int_equal(decide_first(MF_WAY_PROC, MF_FOR_DUMP, 1U << bit) == MF_RETRY_WITH_STOP,
				 1U << bit == MF_DOUBT_NEEDS_REGISTERS);
	assert_int_equal(mf_decide((struct mf_case){ MF_WAY_PROC, .doubts = MF_DOUBT_NEEDS_REGISTERS }), MF_ACCEPT);
	assert_int_equal(decide_first(MF_WAY_FROZEN, MF_FOR_DUMP, MF_DOUBT_NEEDS_REGISTERS), MF_ACCEPT);
}

static void a_queued_thread_that_outruns_every_read_is_stopped_in_the_end(void **state)
{
	struct mf_case facts = { MF_WAY_QUEUED, MF_FOR_DUMP, .may_stop = true, .doubts = MF_DOUBT_THREAD_RAN };
	while (mf_decide(facts) == MF_RETRY)
		facts.attempt++;
	assert_true(facts.attempt > 1);
	assert_int_equal(mf_decide(facts), MF_RETRY_WITH_STOP);
}

static void a_profile_drops_what_a_dump_would_try_again_or_accept(void **state)
{
	assert_int_equal(decide_first(MF_WAY_STOP, MF_FOR_SAMPLE, MF_DOUBT_NEEDS_UNWINDING), MF_DROP);
	assert_int_equal(decide_first(MF_WAY_STOP, MF_FOR_DUMP, MF_DOUBT_NEEDS_UNWINDING), MF_RETRY);
	assert_int_equal(decide_finally(MF_WAY_STOP, MF_FOR_SAMPLE, MF_DOUBT_NEW_LIBRARY), MF_DROP);
	assert_int_equal(decide_first(MF_WAY_STOP, MF_FOR_DUMP, MF_DOUBT_NEW_LIBRARY), MF_ACCEPT);
}

static void each_doubt_has_its_own_words_and_the_worst_speaks_for_a_set(void **state)
{
	for (unsigned bit = 0; bit < DOUBTS; bit++) {
		for (unsigned other = bit + 1; other <= DOUBTS; other++) {
			assert_string_not_equal(mf_doubts_text(1U << bit), mf_doubts_text(1U << other));
			assert_string_equal(mf_doubts_text(1U << bit | 1U << other), mf_doubts_text(1U << bit));
		}
	}
	assert_string_equal(mf_doubts_text(1U << DOUBTS), mf_doubts_text(0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_way_comes_to_an_end_and_never_accepts_what_is_unusable),
		cmocka_unit_test(a_dump_keeps_every_stack_that_can_be_shown),
		cmocka_unit_test(lack_of_memory_costs_the_target_no_second_stop),
		cmocka_unit_test(a_gap_is_retried_only_if_the_thread_moves_on),
		cmocka_unit_test(a_waiting_thread_is_stopped_only_for_registers_and_only_if_that_is_allowed),
		cmocka_unit_test(a_queued_thread_that_outruns_every_read_is_stopped_in_the_end),
		cmocka_unit_test(a_profile_drops_what_a_dump_would_try_again_or_accept),
		cmocka_unit_test(each_doubt_has_its_own_words_and_the_worst_speaks_for_a_set),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
