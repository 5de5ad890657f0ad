// The advice in a profile's warnings, for reasons that a real recording meets only by chance.
#include "unit.h"

#include "profile/trust.h"

#include <string.h>

enum { RATE = 100, TICKS = 100, LOST_TICKS = 30 };

struct recording {
	const char *reason;
	enum trouble trouble;
	bool python_only, is_clustered;
};

static void add_tick(struct profile *profile, struct recording recording, int tick)
{
	double time = (double)tick / RATE;
	bool is_troubled = recording.is_clustered ? tick < LOST_TICKS : tick % 4 == 0;
	if (is_troubled && recording.trouble == TROUBLE_MISSED) {
		stats_add_missed(&profile->stats, time, time, 1, recording.reason);
		return;
	}
	const struct mf_thread *thread =
		&(struct mf_thread){ .complete = !is_troubled, .gap_reason = recording.reason };
	struct mf_sample sample = { .threads = &thread, .dropped_threads = &thread };
	*(is_troubled && recording.trouble == TROUBLE_DROPPED ? &sample.dropped : &sample.thread_count) = 1;
	stats_add_ticks(&profile->stats, time, 1, true);
	stats_add_sample(&profile->stats, time, &sample, 1);
}

// Whether the troubles cluster or not, the first warning has the reason, and then only this advice.
static void expect_advice(struct recording recording, const char *advice)
{
	for (int is_clustered = 0; is_clustered <= 1; is_clustered++) {
		recording.is_clustered = is_clustered;
		struct profile *profile = profile_create(0);
		struct process_info info = { .pid = 1, .command = alloc_copy("python3") };
		process_info_add_runtime(&info, &(struct mf_runtime_info){ .title = "CPython", .version = "3.12.4" });
		profile_add_process(profile, &info);
		process_info_free(&info);
		profile->rate = RATE;
		profile->python_only = recording.python_only;
		profile->stats.seconds = (double)TICKS / RATE;
		for (int tick = 0; tick < TICKS; tick++)
			add_tick(profile, recording, tick);
		trust_review(profile);
		assert_true(profile->warnings.count > 0);
		const char *warning = profile->warnings.items[0];
		assert_non_null(strstr(warning, recording.reason));
		assert_int_equal(strstr(warning, "biases") != NULL, is_clustered);
		assert_string_equal(warning + strcspn(warning, ";"), advice);
		profile_destroy(profile);
	}
}

static void no_option_helps_against_an_interpreter_that_starts(void **state)
{
	const char *reason = "an interpreter or a JVM started or was unloaded while the thread was being read";
	expect_advice((struct recording){ reason, TROUBLE_DROPPED, .python_only = false }, "");
	expect_advice((struct recording){ reason, TROUBLE_DROPPED, .python_only = true }, "");
}

static void a_lower_rate_helps_against_too_much_data(void **state)
{
	expect_advice((struct recording){ MF_REASON_BUFFER_FULL, TROUBLE_DROPPED, .python_only = false },
		      "; try a lower --rate, or --python-only");
	expect_advice((struct recording){ MF_REASON_TOO_COSTLY, TROUBLE_DROPPED, .python_only = true },
		      "; try a lower --rate");
}

static void only_unwinding_helps_where_it_is_needed(void **state)
{
	expect_advice((struct recording){ MF_REASON_NEEDS_UNWINDING, TROUBLE_DROPPED, .python_only = true },
		      mf_why_no_native_frames() ? "; try a build with libunwind" : "; leave out --python-only");
}

static void no_rate_helps_a_suspended_sampler(void **state)
{
	expect_advice((struct recording){ STATS_SUSPENDED, TROUBLE_MISSED, .python_only = false }, "");
}

static void an_option_that_was_given_is_not_advised(void **state)
{
	expect_advice((struct recording){ "the Python frames have a gap", TROUBLE_GAP, .python_only = true }, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_option_helps_against_an_interpreter_that_starts),
		cmocka_unit_test(a_lower_rate_helps_against_too_much_data),
		cmocka_unit_test(only_unwinding_helps_where_it_is_needed),
		cmocka_unit_test(no_rate_helps_a_suspended_sampler),
		cmocka_unit_test(an_option_that_was_given_is_not_advised),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
