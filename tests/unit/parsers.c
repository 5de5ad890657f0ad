// Input that real interpreters and kernels seldom give.
#include "elf/demangle.h"
#include "runtime/linetable.h"
#include "target/mappings.h"
#include "unit.h"

#include <string.h>

#define LINE(style, table, position) mf_line_at(style, table, sizeof(table), 10, position)

static void lnotab_deltas_are_signed_only_from_python_3(void **state)
{
	const unsigned char table[] = { 4, 1, 6, 0xff };
	assert_int_equal(LINE(MF_LINES_LNOTAB, table, 3), 10);
	assert_int_equal(LINE(MF_LINES_LNOTAB, table, 4), 11);
	assert_int_equal(LINE(MF_LINES_LNOTAB, table, 10), 10);
	assert_int_equal(LINE(MF_LINES_UNSIGNED_LNOTAB, table, 10), 266);
}

static void instructions_without_a_line_get_none(void **state)
{
	const unsigned char linetable[] = { 2, 1, 2, 0x80, 2, 1 };
	assert_int_equal(LINE(MF_LINES_LINETABLE, linetable, 0), 11);
	assert_int_equal(LINE(MF_LINES_LINETABLE, linetable, 1), 0);
	assert_int_equal(LINE(MF_LINES_LINETABLE, linetable, 2), 12);
	assert_int_equal(LINE(MF_LINES_LINETABLE, linetable, 3), 0);

	const unsigned char locations[] = { 0xf8, 0xe9, 0x05 }; // none for one unit; 2 back for two
	assert_int_equal(LINE(MF_LINES_LOCATIONS, locations, -1), 10);
	assert_int_equal(LINE(MF_LINES_LOCATIONS, locations, 0), 0);
	assert_int_equal(LINE(MF_LINES_LOCATIONS, locations, 2), 8);
	assert_int_equal(LINE(MF_LINES_LOCATIONS, locations, 3), 0);
}

static void pypys_table_has_an_entry_for_each_instruction(void **state)
{
	// With columns; with no line; with no columns; 200 lines on.
	const unsigned char table[] = { 1, 5, 9, 0, 0, 3, 0, 0xc9, 0x01, 0 };
	assert_int_equal(LINE(MF_LINES_PYPY_LINETABLE, table, 0), 10);
	assert_int_equal(LINE(MF_LINES_PYPY_LINETABLE, table, 2), 0);
	assert_int_equal(LINE(MF_LINES_PYPY_LINETABLE, table, 4), 12);
	assert_int_equal(LINE(MF_LINES_PYPY_LINETABLE, table, 6), 210);
	assert_int_equal(LINE(MF_LINES_PYPY_LINETABLE, table, 8), 0);
}

static void a_table_cut_short_gives_no_line(void **state)
{
	const unsigned char locations[] = { 0xe8, 0x42 };
	assert_int_equal(LINE(MF_LINES_LOCATIONS, locations, 0), 0);
}

static void a_position_far_past_the_table_has_no_line(void **state)
{
	const unsigned char linetable[] = { 2, 1 };
	assert_int_equal(LINE(MF_LINES_LINETABLE, linetable, INT64_MAX), 0);
}

static void mappings_keep_odd_paths_and_skip_bad_lines(void **state)
{
	struct mf_mappings mappings;
	assert_true(mf_mappings_parse(strdup("1000-2000 r-xp 00003000 fe:01 77   /a b/new\\012line.so (deleted)\n"
					     "nonsense\n"
					     "5000-6000 rw-p 00000000 00:00 0 \n"
					     "9000-a000 rw-p 00000000 00:00 0    [stack]\n"),
				      &mappings));
	assert_int_equal(mappings.list.count, 3);
	const struct mf_mapping *code = mf_mappings_find(&mappings, 0x1fff);
	assert_string_equal(code->path, "/a b/new\nline.so");
	assert_true(code->executable && code->deleted && code->inode == 77 && code->offset == 0x3000);
	assert_null(mf_mappings_find(&mappings, 0x2000));

	bool is_main;
	assert_int_equal(mf_mappings_stack(&mappings, 0x7000, &is_main).end, 0xa000);
	assert_true(is_main);
	assert_int_equal(mf_mappings_stack(&mappings, 0x4000, &is_main).end, 0);
	mf_mappings_free(&mappings);
}

static void names_lose_only_what_tools_added(void **state)
{
	struct mf_pool pool = { 0 };
	assert_string_equal(mf_demangle(&pool, "take_gil.lto_priv.0.cold"), "take_gil");
	assert_string_equal(mf_demangle(&pool, "memcpy@@GLIBC_2.14"), "memcpy");
	assert_string_equal(mf_demangle(&pool, "_ZN4shop5totalEi.isra.0"), "shop::total");
	assert_string_equal(mf_demangle(&pool, "main.coldStart"), "main.coldStart");
	assert_string_equal(mf_demangle(&pool, "_Znot mangled"), "_Znot mangled");
	mf_pool_free(&pool);
}

static void a_name_that_would_never_end_stays_mangled(void **state)
{
	struct mf_pool pool = { 0 };
	assert_string_equal(mf_demangle(&pool, "_RINvC4shop5totalFG_EuE"), "shop::total::<for<'a> fn()>");
	// The same, with 62^9 lifetimes.
	const char *endless = "_RINvC4shop5totalFGZZZZZZZZZ_EuE";
	assert_string_equal(mf_demangle(&pool, endless), endless);
	// In the path of an impl, which is not printed.
	const char *silent = "_RNvMINvC1a1bFGZZZZZZZZZ_EuEu1c";
	assert_string_equal(mf_demangle(&pool, silent), silent);
	mf_pool_free(&pool);
}

static void a_rust_name_may_look_as_if_it_counted_lifetimes(void **state)
{
	struct mf_pool pool = { 0 };
	assert_string_equal(mf_demangle(&pool, "_RNvNtCs1xDGV85I1S7_4core3mem4swap"), "core::mem::swap");
	assert_string_equal(mf_demangle(&pool, "_RNvNvCs1FGV85I1S7_4shop14HIGH_BUDGETS1_4init"),
			    "shop::HIGH_BUDGETS1_::init");
	assert_string_equal(mf_demangle(&pool, "_RINvC4shop6BUDGETNtCs1234_4shop4JHatE"), "shop::BUDGET::<shop::JHat>");
	// A real count, after a name that looks like the start of a crate's hash.
	const char *endless = "_RINvC4shop2CsFGZZZZZZZZZ_EuE";
	assert_string_equal(mf_demangle(&pool, endless), endless);
	mf_pool_free(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lnotab_deltas_are_signed_only_from_python_3),
		cmocka_unit_test(instructions_without_a_line_get_none),
		cmocka_unit_test(pypys_table_has_an_entry_for_each_instruction),
		cmocka_unit_test(a_table_cut_short_gives_no_line),
		cmocka_unit_test(a_position_far_past_the_table_has_no_line),
		cmocka_unit_test(mappings_keep_odd_paths_and_skip_bad_lines),
		cmocka_unit_test(names_lose_only_what_tools_added),
		cmocka_unit_test(a_name_that_would_never_end_stays_mangled),
		cmocka_unit_test(a_rust_name_may_look_as_if_it_counted_lifetimes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
