// Where a breakpoint or a step is to stop: locations, and the searches of a function's graph.
#include "base/util.h"
#include "control/location.h"
#include "runtime/flow.h"
#include "unit.h"

#define OP(line, effect, target) \
	{ \
		0, line, target, MF_NOWHERE, effect, false, false \
	}
#define PLAIN(line) OP(line, MF_GOES_ON, MF_NOWHERE)
#define RETURN(line) OP(line, MF_RETURNS, MF_NOWHERE)
#define GUARDED(line, handler) \
	{ \
		0, line, MF_NOWHERE, handler, MF_GOES_ON, false, false \
	}
#define FLOW(list) flow_of(list, MF_COUNT(list))
#define assert_marked(marked, ...) \
	check_marked(marked, (const uint32_t[]){ __VA_ARGS__ }, MF_COUNT(((uint32_t[]){ __VA_ARGS__ })))

// Each instruction gets two units, as if it had a cache.
static struct mf_flow flow_of(struct mf_flow_instruction *list, size_t count)
{
	for (uint32_t at = 0; at < count; at++)
		list[at].unit = 2 * at;
	return (struct mf_flow){ .list = { .items = list, .count = count },
				 .units = 2 * (uint32_t)count,
				 .has_handlers_in_table = true };
}

static void check_marked(struct mf_marked marked, const uint32_t *expected, size_t count)
{
	assert_int_equal(marked.count, count);
	assert_memory_equal(marked.items, expected, count * sizeof *expected);
}

static void a_loops_first_line_is_entered_before_each_pass(void **state)
{
	struct mf_flow_instruction list[] = { PLAIN(1), OP(1, MF_ITERATES, 5), PLAIN(1),
					      PLAIN(3), OP(3, MF_JUMPS, 1),    RETURN(4) };
	struct mf_flow flow = FLOW(list);
	assert_marked(mf_flow_entries(&flow, 1), 0, 1);
	assert_marked(mf_flow_entries(&flow, 3), 3);
	assert_int_equal(mf_flow_entries(&flow, 2).count, 0);
	assert_int_equal(mf_flow_line_from(&flow, 2), 3);
	assert_int_equal(mf_flow_line_from(&flow, 5), 0);
}

static void a_statement_that_comes_back_to_its_first_line_is_entered_once(void **state)
{
	struct mf_flow_instruction list[] = { PLAIN(1), PLAIN(2), PLAIN(1), RETURN(3) };
	struct mf_flow flow = FLOW(list);
	assert_marked(mf_flow_entries(&flow, 1), 0);
}

static void each_copy_of_a_finally_block_is_an_entry_unless_it_is_dead(void **state)
{
	struct mf_flow_instruction list[] = { GUARDED(1, 4), PLAIN(3), RETURN(4),
					      PLAIN(3),	     PLAIN(3), OP(3, MF_RERAISES, MF_NOWHERE) };
	struct mf_flow flow = FLOW(list);
	assert_marked(mf_flow_entries(&flow, 3), 1, 4);
}

static void entries_beyond_those_that_can_be_listed_are_counted(void **state)
{
	enum { WAYS = MF_MAX_MARKED + 1 };
	struct mf_flow_instruction list[2 * WAYS];
	for (uint32_t way = 0; way < WAYS; way++) {
		list[way] = (struct mf_flow_instruction)OP(1, MF_BRANCHES, WAYS + way);
		list[WAYS + way] = (struct mf_flow_instruction)RETURN(2);
	}
	struct mf_flow flow = FLOW(list);
	assert_true(mf_flow_entries(&flow, 2).count > MF_MAX_MARKED);
}

static void a_loop_within_a_line_is_left_by_another_line_or_a_yield(void **state)
{
	struct mf_flow_instruction list[] = {
		OP(1, MF_ITERATES, 3), GUARDED(1, 4), OP(1, MF_JUMPS, 0), RETURN(2), RETURN(3),
	};
	struct mf_flow flow = FLOW(list);
	assert_marked(mf_flow_exits(&flow, 0), 3);
	list[1].effect = MF_YIELDS;
	assert_marked(mf_flow_exits(&flow, 0), 1, 3);
}

static void a_position_that_is_only_parked_is_not_executed(void **state)
{
	struct mf_flow_instruction list[] = { OP(1, MF_ITERATES, 4), PLAIN(1), OP(2, MF_DELEGATES, MF_NOWHERE),
					      OP(2, MF_JUMPS, 0), OP(3, MF_RERAISES, MF_NOWHERE) };
	struct mf_flow flow = FLOW(list);
	assert_true(mf_flow_executes_at(&flow, 0, list[1].unit));
	assert_false(mf_flow_executes_at(&flow, 0, list[1].unit + 1));
	assert_false(mf_flow_executes_at(&flow, 0, list[3].unit));
	assert_false(mf_flow_executes_at(&flow, 2, list[1].unit));
	assert_false(mf_flow_executes_at(&flow, 4, list[1].unit));
	assert_false(mf_flow_executes_at(&flow, MF_NOWHERE, -1));
	assert_false(mf_flow_executes_at(&flow, MF_NOWHERE, flow.units));
}

static void an_instruction_that_an_exception_passes_over_has_not_run(void **state)
{
	struct mf_flow_instruction list[] = { PLAIN(1), GUARDED(2, 3), PLAIN(3), RETURN(4) };
	struct mf_flow flow = FLOW(list);
	assert_true(mf_flow_ran_between(&flow, 0, 2));
	assert_false(mf_flow_ran_between(&flow, 1, 3));
}

static bool matches(const char *text, const char *path, const char *function)
{
	struct mf_location location;
	assert_null(mf_location_parse(text, &location));
	bool is_match = mf_location_has_file(&location, path) &&
			(!location.function || mf_location_has_function(&location, path, function));
	mf_location_free(&location);
	return is_match;
}

static void files_match_by_whole_parts(void **state)
{
	assert_true(matches("shop/cart.py:1", "/srv/shop/cart.py", ""));
	assert_true(matches("./x/../cart.py:1", "/srv//shop/./cart.py", ""));
	assert_true(matches("/srv/shop/cart.py:1", "shop/cart.py", ""));
	assert_true(matches("a:b.py:1", "/srv/a:b.py", ""));
	assert_false(matches("art.py:1", "/srv/shop/cart.py", ""));
	assert_false(matches("/shop/cart.py:1", "/srv/shop/cart.py", ""));
	assert_false(matches("srv/cart.py:1", "/cart.py", ""));
	assert_false(matches("..:1", "/srv/cart.py", ""));
}

static void functions_match_by_whole_parts(void **state)
{
	assert_true(matches("shop.Cart.add", "/srv/shop/__init__.py", "Cart.add"));
	assert_true(matches("cart.py:outer.inner", "/srv/cart.py", "outer.<locals>.inner"));
	assert_true(matches("outer.<locals>.inner", "/srv/cart.py", "outer.<locals>.inner"));
	assert_false(matches("dd", "/srv/cart.py", "Cart.add"));
	assert_false(matches("cart.add", "/srv/cart.py", "Cart.add"));
}

static void what_is_no_location_is_refused(void **state)
{
	static const char *const texts[] = { "",     ":1",   "a.py", "a.py:", "a.py:0", "a.py:-1", "a.py:2147483648",
					     "a..b", "a.b.", "1st",  "f()" };
	MF_EACH_IN(text, texts) {
		struct mf_location location;
		struct mf_error *error = mf_location_parse(*text, &location);
		assert_non_null(error);
		mf_error_free(error);
		mf_location_free(&location);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loops_first_line_is_entered_before_each_pass),
		cmocka_unit_test(a_statement_that_comes_back_to_its_first_line_is_entered_once),
		cmocka_unit_test(each_copy_of_a_finally_block_is_an_entry_unless_it_is_dead),
		cmocka_unit_test(entries_beyond_those_that_can_be_listed_are_counted),
		cmocka_unit_test(a_loop_within_a_line_is_left_by_another_line_or_a_yield),
		cmocka_unit_test(a_position_that_is_only_parked_is_not_executed),
		cmocka_unit_test(an_instruction_that_an_exception_passes_over_has_not_run),
		cmocka_unit_test(files_match_by_whole_parts),
		cmocka_unit_test(functions_match_by_whole_parts),
		cmocka_unit_test(what_is_no_location_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
