// The parts of an evaluator that a compiler has split, found in a copy of this very program.
#include "runtime/cpython/evaluator.h"
#include "target/live_open.h"
#include "unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// clang-format off
#define FUNCTION(name, body) ".globl " name "\n.hidden " name "\n" name ":\n.cfi_startproc\n" body ".cfi_endproc\n"
#define FAR_JUMP(target) ".byte 0xe9\n.long " target " - . - 4\n"

__asm__(".text\n"
	FUNCTION("hot", FAR_JUMP("warm") "inside_hot:\n" FAR_JUMP("tail_called") "ret\n")
	FUNCTION("warm", FAR_JUMP("cold") "inside_warm:\n" FAR_JUMP("inside_hot"))
	FUNCTION("cold", FAR_JUMP("inside_warm"))
	// It calls the evaluator in its turn, and has a constant that looks like a jump into it.
	FUNCTION("tail_called", ".byte 0x48, 0xb8\n" FAR_JUMP("inside_hot") ".byte 0, 0, 0\n" FAR_JUMP("hot")));
// clang-format on

extern const char hot[], warm[], cold[], tail_called[];

static void one_jump_there_and_one_back_make_a_part(void **state)
{
	pid_t child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(pause());
	}
	struct mf_live live;
	struct mf_notices notices = { 0 };
	struct mf_modules modules = { .target = &live.target, .notices = &notices };
	struct mf_evaluator evaluator = { 0 };
	bool code_removed;
	assert_null(mf_live_open(&live, child));
	assert_null(mf_modules_refresh(&modules, &code_removed));
	struct mf_module *module = mf_modules_find(&modules, (uintptr_t)hot);

	mf_evaluator_add(&evaluator, module, mf_module_function_span(module, (uintptr_t)hot));
	assert_non_null(mf_evaluator_find(&evaluator, (uintptr_t)warm));
	assert_non_null(mf_evaluator_find(&evaluator, (uintptr_t)cold));
	assert_null(mf_evaluator_find(&evaluator, (uintptr_t)tail_called));

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	mf_vec_free(&evaluator.parts);
	mf_modules_free(&modules);
	mf_notices_free(&notices);
	mf_live_close(&live);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(one_jump_there_and_one_back_make_a_part) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
