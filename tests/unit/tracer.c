// The stop protocol, on children that we put into states which the programs would never try to stop.
#include "target/tracer.h"
#include "target/live_open.h"
#include "unit.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct trial {
	struct mf_proc_thread thread;
	enum mf_stop_result result;
	int steps;
	pid_t threads[2]; // that ran the steps
};

static bool stop_once(struct mf_tracer *tracer, void *arg)
{
	struct trial *trial = arg;
	trial->threads[trial->steps] = gettid();
	if (trial->steps++)
		return false;
	struct mf_stop stop;
	struct mf_position position;
	trial->result = mf_stop_request(tracer, &trial->thread, &stop);
	if (trial->result == MF_STOP_OK)
		trial->result = mf_stop_await(tracer, &stop, mf_now() + 50 * MF_MILLISECOND, &position);
	mf_stop_release(tracer, &stop);
	return true;
}

static int wait_for_a_byte(void *ends)
{
	char byte;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return read(((int *)ends)[0], &byte, 1) != 1;
}

// The child is in state D until a byte is written, and then exits with 0.
static pid_t start_vfork_parent(int ends[2])
{
	static char stack[1 << 16];
	assert_int_equal(pipe(ends), 0);
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(clone(wait_for_a_byte, stack + sizeof stack, CLONE_VFORK | SIGCHLD, ends) < 0);
	}
	return child;
}

static void a_stop_that_never_comes_is_withdrawn(void **state)
{
	int ends[2];
	struct mf_live live;
	struct trial trial = { 0 };
	struct mf_proc_status status;
	struct mf_position position;
	pid_t child = start_vfork_parent(ends);
	assert_null(mf_live_open(&live, child));
	mf_proc_thread_init(&trial.thread, &live, child);
	while (mf_proc_thread_read_position(&trial.thread, &position) != MF_RUN_STATE_WAITING ||
	       position.syscall != SYS_clone)
		sched_yield();

	assert_null(mf_trace(stop_once, &trial));
	assert_int_equal(trial.result, MF_STOP_TIMED_OUT);
	assert_int_not_equal(trial.threads[0], trial.threads[1]);
	while (mf_proc_thread_read_status(&trial.thread, &status) && status.tracer)
		sched_yield();

	int how;
	assert_int_equal(write(ends[1], "", 1), 1);
	assert_int_equal(waitpid(child, &how, WUNTRACED), child);
	assert_true(WIFEXITED(how) && WEXITSTATUS(how) == 0);
	mf_proc_thread_deinit(&trial.thread);
	mf_live_close(&live);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stop_that_never_comes_is_withdrawn),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
