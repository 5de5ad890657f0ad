// Which frames the filter hides. A stack is spelled innermost first, with a letter for each frame; in what is expected,
// a hidden frame is a dot.
#include "stack/filter.h"
#include "unit.h"

#define MAX_FRAMES 32

static const struct mf_site_record site_by_letter[] = {
	['P'] = { .key.kind = MF_FRAME_PYTHON },
	['?'] = { .key.kind = MF_FRAME_GAP },
	['X'] = { .role = MF_ROLE_FOREIGN }, // an extension's
	['J'] = { .key.kind = MF_FRAME_JIT },
	['c'] = { .role = MF_ROLE_SYSTEM },
	['n'] = { .role = MF_ROLE_SYSTEM, .nameless = true },
	['s'] = { .role = MF_ROLE_SYSTEM, .starts_threads = true },
	['w'] = { .role = MF_ROLE_WORK },
	['g'] = { .role = MF_ROLE_GLUE },
	['o'] = { .role = MF_ROLE_OPAQUE },
	['e'] = { .role = MF_ROLE_PLUMBING }, // the evaluator
	['f'] = { .role = MF_ROLE_FFI },
};

static void check(const char *spelling, const char *expected)
{
	struct mf_site_record sites[MAX_FRAMES];
	struct mf_merged_frame frames[MAX_FRAMES];
	struct mf_merged_stack stack = { { frames, strlen(spelling), MAX_FRAMES } };
	char shown[MAX_FRAMES + 1] = "";
	for (size_t i = 0; spelling[i]; i++) {
		sites[i] = site_by_letter[(unsigned char)spelling[i]];
		frames[i] = (struct mf_merged_frame){ .site = &sites[i] };
	}
	mf_filter(&stack);
	for (size_t i = 0; spelling[i]; i++)
		shown[i] = (char)(frames[i].hidden ? '.' : spelling[i]);
	assert_string_equal(shown, expected);
}

static void the_evaluator_and_libffi_are_hidden(void **state)
{
	check("ePeXffePe", ".P.X...P.");
}

static void the_interpreters_work_shows_only_inside_the_innermost_python_frame(void **state)
{
	check("cwgPewgPew", "cwgP...P..");
}

static void glue_on_the_way_to_an_extension_is_hidden_but_work_is_not(void **state)
{
	check("XgowP", "X..wP");
	check("JgP", "J.P");
	check("cfgP", "c..P");
	check("gXgP", "gX.P");
}

static void a_gap_is_shown_and_is_no_extension(void **state)
{
	check("?gP?", "?gP?");
}

static void a_run_of_opaque_frames_shows_its_innermost(void **state)
{
	check("ooowooP", "o..wo.P");
}

static void extensions_and_the_c_library_show_at_any_depth(void **state)
{
	check("PeXcXePe", "P.XcX.P.");
}

static void start_up_is_hidden_only_at_the_outer_end(void **state)
{
	check("XsXsns", "XsX...");
	check("Xcs", "Xc.");
}

static void nameless_frames_beyond_start_ups_length_are_kept(void **state)
{
	check("Xnnnn", "Xn...");
}

static void some_frame_always_remains(void **state)
{
	check("eess", "e...");
	check("ss", "s.");
	check("", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_evaluator_and_libffi_are_hidden),
		cmocka_unit_test(the_interpreters_work_shows_only_inside_the_innermost_python_frame),
		cmocka_unit_test(glue_on_the_way_to_an_extension_is_hidden_but_work_is_not),
		cmocka_unit_test(a_gap_is_shown_and_is_no_extension),
		cmocka_unit_test(a_run_of_opaque_frames_shows_its_innermost),
		cmocka_unit_test(extensions_and_the_c_library_show_at_any_depth),
		cmocka_unit_test(start_up_is_hidden_only_at_the_outer_end),
		cmocka_unit_test(nameless_frames_beyond_start_ups_length_are_kept),
		cmocka_unit_test(some_frame_always_remains),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
