// Who is stuck among things that wait for each other, and the second look at real processes.
#include "base/util.h"
#include "diagnose/wait_net.h"
#include "unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE (120 * MF_SECOND)

static struct mf_node *add_thread(struct mf_wait_net *net, pid_t pid, pid_t tid)
{
	struct mf_node *node = mf_net_add(net);
	node->thread = (struct mf_cycle_member){ pid, tid, "" };
	return node;
}

static void a_node_is_stuck_until_enough_inputs_are_free(void **state)
{
	struct mf_wait_net net = { 0 };
	struct mf_node *first = mf_net_add(&net);
	struct mf_node *second = mf_net_add(&net);
	struct mf_node *either = mf_net_add(&net);
	struct mf_node *both = mf_net_add(&net);
	both->needed = 2;
	mf_node_link(either, first);
	mf_node_link(either, second);
	mf_node_link(both, either);
	mf_node_link(both, second);
	mf_node_set_free(first);
	mf_node_set_free(first);
	assert_false(mf_node_is_stuck(either));
	assert_true(mf_node_is_stuck(both));
	mf_node_link(second, NULL);
	assert_false(mf_node_is_stuck(both));
	mf_net_free(&net);
}

static void a_cycle_leads_through_another_process_and_is_given_once(void **state)
{
	struct mf_wait_net net = { 0 };
	struct mf_nodes cycle = { 0 };
	struct mf_node *pipe_end = mf_net_add(&net);
	struct mf_node *first = add_thread(&net, 1, 1);
	mf_node_link(first, pipe_end);
	mf_node_link(pipe_end, first);
	assert_false(mf_net_find_cycle(&net, first, &cycle));

	struct mf_node *second = add_thread(&net, 2, 2);
	mf_node_link(second, pipe_end);
	mf_node_link(pipe_end, second);
	assert_true(mf_net_find_cycle(&net, first, &cycle));
	assert_int_equal(cycle.list.count, 2);
	assert_ptr_equal(cycle.list.items[0], first);
	assert_ptr_equal(cycle.list.items[1], second);
	assert_false(mf_net_find_cycle(&net, second, &cycle));
	mf_vec_free(&cycle.list);
	mf_net_free(&net);
}

static void carry_on(int number)
{
}

// It reads from one pipe, and keeps the other's end for writing.
static pid_t start_reader(const int input[2], const int output[2])
{
	pid_t pid = fork();
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGWINCH, carry_on);
	close(input[1]);
	close(output[0]);
	char byte;
	_exit((int)read(input[0], &byte, 1));
}

static void add_dump(struct mf_wait_graph *graph, pid_t pid)
{
	struct mf_process *process;
	const struct mf_sample *sample;
	assert_null(mf_process_open(pid, MF_PYTHON_ONLY, &process));
	mf_process_use_wait_graph(process, graph);
	assert_null(mf_process_dump(process, 0, &sample));
	mf_process_close(process);
}

static size_t count_cycles(struct mf_wait_graph *graph)
{
	const struct mf_probable_deadlock *const *cycles;
	size_t count;
	assert_null(mf_wait_graph_find_deadlocks(graph, &cycles, &count));
	return count;
}

static void dump_until_deadlocked(struct mf_wait_graph *graph, const pid_t pids[2])
{
	uint64_t deadline = mf_now() + PATIENCE;
	do {
		assert_true(mf_now() < deadline);
		add_dump(graph, pids[0]);
		add_dump(graph, pids[1]);
	} while (count_cycles(graph) != 1);
}

static void a_thread_that_has_woken_since_its_dump_breaks_the_cycle(void **state)
{
	int there[2];
	int back[2];
	assert_int_equal(pipe(there) | pipe(back), 0);
	pid_t pids[] = { start_reader(there, back), start_reader(back, there) };
	for (int end = 0; end < 2; end++) {
		close(there[end]);
		close(back[end]);
	}
	struct mf_wait_graph *graph = mf_wait_graph_create();
	dump_until_deadlocked(graph, pids);
	kill(pids[1], SIGWINCH);
	assert_int_equal(count_cycles(graph), 0);
	dump_until_deadlocked(graph, pids);
	mf_wait_graph_free(graph);
	MF_EACH_IN(pid, pids) {
		kill(*pid, SIGKILL);
		waitpid(*pid, NULL, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_node_is_stuck_until_enough_inputs_are_free),
		cmocka_unit_test(a_cycle_leads_through_another_process_and_is_given_once),
		cmocka_unit_test(a_thread_that_has_woken_since_its_dump_breaks_the_cycle),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
