// Interleaving the frames of two Pythons. A stack is spelled innermost first, and a gap is "?".
#include "runtime/interleave.h"
#include "unit.h"

#include <limits.h>

#define SP UINT64_C(0x70000)
#define LOWER_STACK UINT64_C(0x10000)
#define NO_ANCHOR 0
#define AT(words) (SP + MF_WORD * (words))
#define FRAME(name, address) \
	{ \
		.function = (name), .anchor = (address) \
	}
#define STACK(array) ((struct mf_python_stack){ .frames = { array, MF_COUNT(array), MF_COUNT(array) } })

static void check(struct mf_python_stack host, struct mf_python_stack guest, const struct mf_native_stack *native,
		  const char *expected)
{
	const struct mf_python_stack stacks[] = { host, guest };
	struct mf_python_stack result = { 0 };
	assert_true(mf_interleave_pythons(stacks, MF_COUNT(stacks), SP, native, &result));
	char spelling[LINE_MAX] = "";
	char *end = spelling;
	MF_EACH(frame, &result.frames)
		end = stpcpy(stpcpy(end, end == spelling ? "" : " "), frame->gap ? "?" : frame->function);
	mf_vec_free(&result.frames);
	assert_string_equal(spelling, expected);
}

static void calls_go_back_and_forth(void **state)
{
	struct mf_python_frame host[] = { FRAME("h1", AT(2)), FRAME("h2", AT(2)), FRAME("h3", AT(4)) };
	struct mf_python_frame guest[] = { FRAME("g1", AT(1)), FRAME("g2", AT(3)) };
	check(STACK(host), STACK(guest), NULL, "g1 h1 h2 g2 h3");
}

static void a_signal_stack_comes_first_even_if_it_lies_higher(void **state)
{
	struct mf_python_frame host[] = { FRAME("handler", AT(1)), FRAME("main", LOWER_STACK + MF_WORD) };
	struct mf_python_frame guest[] = { FRAME("interrupted", LOWER_STACK) };
	check(STACK(host), STACK(guest), NULL, "handler interrupted main");
}

static void without_anchors_the_order_is_unknown(void **state)
{
	struct mf_python_frame host[] = { FRAME("h1", AT(1)), FRAME("h2", AT(2)) };
	struct mf_python_frame guest[] = { FRAME("g1", NO_ANCHOR), FRAME("g2", NO_ANCHOR) };
	check(STACK(host), STACK(guest), NULL, "g1 g2 ? h1 h2");
	check((struct mf_python_stack){ 0 }, STACK(guest), NULL, "g1 g2");
}

static void the_order_is_known_as_far_as_the_native_stack_goes(void **state)
{
	struct mf_native_frame last = { .sp = AT(3) };
	struct mf_native_stack native = { { &last, 1, 1 }, .end = MF_UNWIND_NO_INFO };
	struct mf_python_frame host[] = { FRAME("h1", AT(2)), FRAME("h2", AT(4)) };
	struct mf_python_frame guest[] = { FRAME("g1", AT(1)), FRAME("g2", NO_ANCHOR) };
	check(STACK(host), STACK(guest), &native, "g1 h1 g2 ? h2");
}

static void one_pythons_gap_leaves_the_others_frames_in_order(void **state)
{
	struct mf_python_frame host[] = { FRAME("h1", AT(1)), FRAME("h2", AT(3)) };
	struct mf_python_frame guest[] = { FRAME("g1", AT(2)), { .gap = MF_GAP_BAD_FRAME } };
	check(STACK(host), STACK(guest), NULL, "h1 g1 ? h2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_go_back_and_forth),
		cmocka_unit_test(a_signal_stack_comes_first_even_if_it_lies_higher),
		cmocka_unit_test(without_anchors_the_order_is_unknown),
		cmocka_unit_test(the_order_is_known_as_far_as_the_native_stack_goes),
		cmocka_unit_test(one_pythons_gap_leaves_the_others_frames_in_order),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
