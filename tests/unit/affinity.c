// What a move gains is for `make bench` to show. Here: that it happens, and keeps to the CPUs that we were given.
#include "target/affinity.h"
#include "target/live_open.h"
#include "unit.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static cpu_set_t given;

static long count_switches(void)
{
	struct rusage usage;
	assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void assert_allowed(const cpu_set_t *expected)
{
	cpu_set_t allowed;
	assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
	assert_true(CPU_EQUAL(&allowed, expected));
}

static void a_move_leaves_the_cpu_and_does_not_pin_us(void **state)
{
	if (CPU_COUNT(&given) < 2)
		skip();
	struct mf_affinity affinity = { .wants_move = true };
	long switches = count_switches();
	mf_affinity_move(&affinity);
	assert_true(count_switches() > switches);
	assert_false(affinity.wants_move);
	assert_allowed(&given);
}

// It is on the CPU that we are pinned to.
static pid_t start_child(void)
{
	pid_t child = fork();
	assert_true(child >= 0);
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(pause());
	}
	return child;
}

static void check_pinned_to(size_t cpu)
{
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	assert_int_equal(sched_setaffinity(0, sizeof only, &only), 0);
	pid_t child = start_child();
	struct mf_live live;
	struct mf_proc_thread thread;
	assert_null(mf_live_open(&live, child));
	mf_proc_thread_init(&thread, &live, child);
	assert_int_equal(mf_proc_thread_cpu(&thread), cpu);

	struct mf_affinity affinity = { 0 };
	assert_false(mf_affinity_look(&affinity, &thread));
	affinity.wants_move = true;
	mf_affinity_move(&affinity);
	assert_allowed(&only);

	mf_proc_thread_deinit(&thread);
	mf_live_close(&live);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static void pinned_to_the_targets_cpu_we_stay(void **state)
{
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &given))
			check_pinned_to(cpu);
}

static int note_given_cpus(void **state)
{
	return sched_getaffinity(0, sizeof given, &given);
}

static int unpin(void **state)
{
	return sched_setaffinity(0, sizeof given, &given);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_move_leaves_the_cpu_and_does_not_pin_us),
		cmocka_unit_test_teardown(pinned_to_the_targets_cpu_we_stay, unpin),
	};
	return cmocka_run_group_tests(tests, note_given_cpus, NULL);
}
