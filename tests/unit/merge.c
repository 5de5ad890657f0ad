// Merging native and Python frames by stack address. A stack is spelled innermost first: native frame N is "N", a
// Python frame is its name, and a gap is "?".
#include "stack/merge.h"
#include "unit.h"

#include <limits.h>
#include <stdio.h>

#define STACK_BOTTOM UINT64_C(0x70000)
#define OTHER_STACK UINT64_C(0x90000)
#define FRAME_SIZE UINT64_C(0x100)
#define NO_ANCHOR 0

struct fixture {
	struct mf_modules modules;
	struct mf_sites sites;
	struct mf_native_stack native;
	struct mf_python_stack python;
	struct mf_merged_stack merged;
	char spelling[LINE_MAX];
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = calloc(1, sizeof *fixture);
	if (fixture)
		fixture->sites.modules = &fixture->modules;
	return !fixture;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	mf_sites_free(&fixture->sites);
	mf_vec_free(&fixture->native.frames);
	mf_vec_free(&fixture->python.frames);
	mf_vec_free(&fixture->merged.frames);
	free(fixture);
	return 0;
}

// An address in the middle of native frame `number`, which counts from 1.
static uint64_t inside(uint64_t number)
{
	return STACK_BOTTOM + (number - 1) * FRAME_SIZE + FRAME_SIZE / 2;
}

// Their pcs are their numbers.
static struct mf_native_frame *add_native_frames(struct fixture *fixture, uint64_t count, enum mf_unwind_status end)
{
	for (uint64_t i = 0; i < count; i++) {
		uint64_t sp = STACK_BOTTOM + i * FRAME_SIZE;
		struct mf_native_frame frame = { .pc = i + 1, .sp = sp, .cfa = sp + FRAME_SIZE };
		assert_true(mf_vec_push(&fixture->native.frames, frame));
	}
	fixture->native.frames.items[count - 1].cfa = 0;
	fixture->native.end = end;
	return fixture->native.frames.items;
}

static void add_python(struct fixture *fixture, const char *name, uint64_t anchor)
{
	struct mf_python_frame frame = { .function = name, .anchor = anchor };
	assert_true(mf_vec_push(&fixture->python.frames, frame));
}

static const char *merge_with(struct fixture *fixture, const struct mf_native_stack *native)
{
	assert_true(mf_merge(&fixture->sites, native, &fixture->python, &fixture->merged));
	FILE *text = fmemopen(fixture->spelling, sizeof fixture->spelling, "w");
	assert_non_null(text);
	MF_EACH(frame, &fixture->merged.frames) {
		const struct mf_site_key *key = &frame->site->key;
		fputs(frame == fixture->merged.frames.items ? "" : " ", text);
		if (key->kind == MF_FRAME_NATIVE)
			fprintf(text, "%d", (int)key->pc);
		else
			fputs(key->kind == MF_FRAME_GAP ? "?" : key->text, text);
	}
	fclose(text);
	return fixture->spelling;
}

static const char *merge(struct fixture *fixture)
{
	return merge_with(fixture, &fixture->native);
}

static const char *reason_at(const struct fixture *fixture, size_t index)
{
	return fixture->merged.frames.items[index].site->key.text;
}

static void a_python_frame_goes_just_inside_the_owner_of_its_anchor(void **state)
{
	struct fixture *fixture = *state;
	const struct mf_native_frame *frames = add_native_frames(fixture, 5, MF_UNWIND_ROOT);
	add_python(fixture, "inner", inside(2));
	add_python(fixture, "middle", inside(2));
	add_python(fixture, "outer", inside(4));
	assert_string_equal(merge(fixture), "1 inner middle 2 3 outer 4 5");
	assert_ptr_equal(fixture->merged.frames.items[1].machine, &frames[1]);
	assert_ptr_equal(fixture->merged.frames.items[1].python, &fixture->python.frames.items[0]);
	assert_null(fixture->merged.frames.items[0].python);
}

static void a_frame_owns_its_sp_but_not_its_cfa(void **state)
{
	const struct mf_native_frame *frames = add_native_frames(*state, 4, MF_UNWIND_ROOT);
	add_python(*state, "below", frames[1].cfa - 1);
	add_python(*state, "at", frames[1].cfa);
	assert_string_equal(merge(*state), "1 below 2 at 3 4");
}

static void a_frame_without_an_anchor_goes_with_its_caller(void **state)
{
	add_native_frames(*state, 3, MF_UNWIND_ROOT);
	add_python(*state, "callee", NO_ANCHOR);
	add_python(*state, "caller", inside(2));
	assert_string_equal(merge(*state), "1 callee caller 2 3");
}

static void python_frames_survive_a_walk_that_ends_early(void **state)
{
	add_native_frames(*state, 3, MF_UNWIND_NO_INFO);
	add_python(*state, "inner", inside(2));
	add_python(*state, "outer", inside(9));
	assert_string_equal(merge(*state), "1 inner 2 3 ? outer");
	assert_string_equal(reason_at(*state, 4), "no unwind information");
}

static void frames_that_fit_nowhere_in_a_whole_stack_follow_a_gap(void **state)
{
	add_native_frames(*state, 2, MF_UNWIND_ROOT);
	add_python(*state, "stray", OTHER_STACK);
	assert_string_equal(merge(*state), "1 2 ? stray");
	assert_non_null(strstr(reason_at(*state, 2), "place of these Python frames"));
}

static void native_frames_survive_a_python_gap_which_stays_the_only_one(void **state)
{
	struct fixture *fixture = *state;
	add_native_frames(fixture, 3, MF_UNWIND_ROOT);
	add_python(fixture, "inner", inside(1));
	assert_true(mf_vec_push(&fixture->python.frames, (struct mf_python_frame){ .gap = MF_GAP_BAD_FRAME }));
	assert_string_equal(merge(fixture), "inner 1 2 3 ?");
	assert_string_equal(reason_at(fixture, 4), MF_GAP_BAD_FRAME);
}

static void a_gap_in_the_middle_keeps_the_frames_on_both_sides(void **state)
{
	struct mf_native_frame *frames = add_native_frames(*state, 4, MF_UNWIND_ROOT);
	frames[0].cfa = 0;
	frames[0].gap_after = MF_UNWIND_UNREADABLE;
	add_python(*state, "caller", inside(2));
	assert_string_equal(merge(*state), "1 ? caller 2 3 4");
	assert_string_equal(reason_at(*state, 1), "the stack cannot be read");
}

static void a_handler_may_run_on_a_stack_at_higher_addresses(void **state)
{
	struct mf_native_frame *frames = add_native_frames(*state, 4, MF_UNWIND_ROOT);
	frames[0] = (struct mf_native_frame){ .pc = 1, .sp = OTHER_STACK, .cfa = OTHER_STACK + FRAME_SIZE };
	frames[1] = (struct mf_native_frame){ .pc = 2, .sp = frames[0].cfa, .cfa = frames[2].sp, .signal = true };
	add_python(*state, "handler", OTHER_STACK);
	add_python(*state, "interrupted", inside(3));
	assert_string_equal(merge(*state), "handler 1 2 interrupted 3 4");
}

static void a_signal_frame_owns_nothing_between_two_stacks(void **state)
{
	add_native_frames(*state, 4, MF_UNWIND_ROOT)[1].signal = true;
	add_python(*state, "between", inside(2));
	add_python(*state, "caller", inside(3));
	assert_string_equal(merge(*state), "1 2 between caller 3 4");
}

static void python_frames_keep_their_order_whatever_the_anchors_say(void **state)
{
	add_native_frames(*state, 5, MF_UNWIND_ROOT);
	add_python(*state, "first", inside(3));
	add_python(*state, "second", inside(1));
	add_python(*state, "third", inside(4));
	assert_string_equal(merge(*state), "1 2 first 3 second third 4 5");
}

static void without_unwinding_there_are_the_python_frames_and_no_gap(void **state)
{
	add_python(*state, "inner", inside(1));
	add_python(*state, "outer", NO_ANCHOR);
	assert_string_equal(merge_with(*state, NULL), "inner outer");
}

static void a_second_merge_replaces_the_first_and_makes_no_new_site(void **state)
{
	struct fixture *fixture = *state;
	add_native_frames(fixture, 2, MF_UNWIND_ROOT);
	add_python(fixture, "main", inside(1));
	merge(fixture);
	assert_string_equal(merge(fixture), "main 1 2");
	assert_int_equal(fixture->sites.all.count, 3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_python_frame_goes_just_inside_the_owner_of_its_anchor),
		TEST(a_frame_owns_its_sp_but_not_its_cfa),
		TEST(a_frame_without_an_anchor_goes_with_its_caller),
		TEST(python_frames_survive_a_walk_that_ends_early),
		TEST(frames_that_fit_nowhere_in_a_whole_stack_follow_a_gap),
		TEST(native_frames_survive_a_python_gap_which_stays_the_only_one),
		TEST(a_gap_in_the_middle_keeps_the_frames_on_both_sides),
		TEST(a_handler_may_run_on_a_stack_at_higher_addresses),
		TEST(a_signal_frame_owns_nothing_between_two_stacks),
		TEST(python_frames_keep_their_order_whatever_the_anchors_say),
		TEST(without_unwinding_there_are_the_python_frames_and_no_gap),
		TEST(a_second_merge_replaces_the_first_and_makes_no_new_site),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
