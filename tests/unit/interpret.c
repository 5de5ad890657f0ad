// Instants that no way of capturing makes on purpose, of a child that is stopped deep in a recursion.
#include "instant/interpret.h"
#include "target/live_open.h"
#include "unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEPTH 20
#define FRAME_SIZE (2 * MF_PAGE_SIZE)

static pid_t child;
static struct mf_position position;
static struct mf_live live;
static struct mf_notices notices;
static struct mf_program program;
static struct mf_hints hints;
static struct mf_instant instant;
static struct mf_stack stack;

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline, no_sanitize("address"))) static char descend(int depth)
{
	volatile char room[FRAME_SIZE];
	room[depth] = (char)(depth ? descend(depth - 1) : raise(SIGSTOP));
	return room[depth];
}

static int set_up(void **state)
{
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(descend(DEPTH));
	}
	return waitpid(child, NULL, WUNTRACED) != child || mf_live_open(&live, child) ||
	       ptrace(PTRACE_SEIZE, child, NULL, NULL) != 0 || waitpid(child, NULL, 0) != child ||
	       !mf_position_of_stopped_thread(child, &position) ||
	       mf_program_init(&program, &live.target, &notices, MF_ALL_FRAMES) || mf_program_start(&program);
}

static int tear_down(void **state)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	mf_stack_free(&stack);
	mf_instant_free(&instant);
	mf_hints_free(&hints);
	mf_program_deinit(&program);
	mf_notices_free(&notices);
	mf_live_close(&live);
	return 0;
}

static void capture(void)
{
	mf_instant_plan(&instant, &program, &hints);
	instant.tid = child;
	instant.thread = (struct mf_captured_thread){ .inner_tid = child, .position = position };
	mf_instant_copy_stack(&instant, &program);
	mf_instant_copy_runtimes(&instant, &program);
	mf_instant_copy_far_stack(&instant, &program);
	mf_snapshot_close(&instant.snapshot);
}

static void a_copy_that_is_too_short_says_so_and_teaches_the_next(void **state)
{
	uint64_t sp = position.registers.value[MF_SP];
	hints.known_stack = (struct mf_span){ sp, sp + DEPTH / 2 * FRAME_SIZE };
	capture();
	assert_int_equal(mf_interpret_instant(&program, &instant, &stack), MF_DOUBT_MISSED_STACK);
	assert_string_equal(stack.result.gap_reason, mf_doubts_text(MF_DOUBT_MISSED_STACK));
	assert_int_in_range(stack.result.depth, DEPTH / 2, DEPTH);

	capture();
	// cmocka's library lay beyond the first copy.
	assert_int_equal(mf_interpret_instant(&program, &instant, &stack), MF_DOUBT_NEW_LIBRARY);
	assert_true(stack.result.complete && stack.result.depth > DEPTH);
}

static void a_miss_while_the_runtimes_copy_leaves_one_gap_that_names_it(void **state)
{
	capture();
	assert_false(mf_snapshot_read(&instant.snapshot, (uintptr_t)&child, NULL, sizeof child));
	assert_int_equal(mf_interpret_instant(&program, &instant, &stack), MF_DOUBT_MISSED_OBJECTS);
	assert_int_equal(stack.result.depth, 1);
	assert_string_equal(stack.result.gap_reason, mf_doubts_text(MF_DOUBT_MISSED_OBJECTS));
}

static void an_instant_does_not_outlive_the_runtimes_that_copied_it(void **state)
{
	capture();
	program.runtimes.generation++;
	assert_int_equal(mf_interpret_instant(&program, &instant, &stack), MF_DOUBT_RUNTIME_CHANGED);
	assert_false(stack.result.complete);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_that_is_too_short_says_so_and_teaches_the_next),
		cmocka_unit_test(a_miss_while_the_runtimes_copy_leaves_one_gap_that_names_it),
		cmocka_unit_test(an_instant_does_not_outlive_the_runtimes_that_copied_it),
	};
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
