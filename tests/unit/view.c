// view.c: which frames a view folds and hides.
#include "mixedframes.h"
#include "unit.h"

#include <string.h>

#define MAX_FRAMES 16

#define IN(path) .kind = MF_FRAME_NATIVE, .module = (path), .module_path = (path)
#define LIBC(name) \
	{ \
		IN("libc.so.6"), .function = (name), .flags = MF_FRAME_SYSTEM \
	}
#define INTERPRETER(name) \
	{ \
		IN("python3"), .function = (name), .flags = MF_FRAME_INTERPRETER \
	}
#define LIBRARY(path, name) \
	{ \
		IN(path), .function = (name) \
	}
#define FLAGGED(name, bits, readable_name) \
	{ \
		IN("ext.so"), .function = (name), .flags = (bits), .readable.function = (readable_name) \
	}
#define PYTHON(name) \
	{ \
		.kind = MF_FRAME_PYTHON, .function = (name), .file = "app.py" \
	}

// `expected` has a character for each frame: 's'hown, 'f'olded or 'h'idden.
#define CHECK(flags, hidden, expected, ...) check(flags, hidden, expected, (const struct mf_frame[]){ __VA_ARGS__ })
#define FOLDS(expected, ...) CHECK(MF_READABLE_NAMES, NULL, expected, __VA_ARGS__)

static void check(unsigned flags, const char *hidden, const char *expected, const struct mf_frame *frames)
{
	size_t count = strlen(expected);
	const struct mf_frame *pointers[MAX_FRAMES];
	for (size_t i = 0; i < count; i++)
		pointers[i] = &frames[i];
	struct mf_view *view = mf_view_create(flags);
	if (hidden)
		assert_null(mf_view_hide(view, hidden));
	// The second pass meets the view's memory of names.
	for (int pass = 0; pass < 2; pass++) {
		enum mf_showing showing[MAX_FRAMES];
		mf_view_apply(view, pointers, count, showing);
		char got[MAX_FRAMES + 1] = "";
		for (size_t i = 0; i < count; i++)
			got[i] = "sfh"[showing[i]];
		assert_string_equal(got, expected);
	}
	mf_view_free(view);
}

static void a_nameless_run_keeps_its_outermost_frame_in_each_library(void **state)
{
	FOLDS("ffsfssss", LIBRARY("a", NULL), LIBRARY("a", NULL), LIBRARY("a", NULL), LIBRARY("b", NULL),
	      LIBRARY("b", NULL), LIBRARY("b", "named"), LIBRARY("b", NULL), PYTHON("f"));
}

static void a_built_in_stands_for_the_nameless_helpers_in_its_own_file(void **state)
{
	FOLDS("ffs", FLAGGED(NULL, 0, NULL), FLAGGED(NULL, 0, NULL), FLAGGED(NULL, 0, "list.sort"));
	FOLDS("ss", LIBRARY("a", NULL), FLAGGED(NULL, 0, "list.sort"));
}

static void a_guess_and_a_signal_stay_in_sight(void **state)
{
	FOLDS("fsf", FLAGGED(NULL, 0, NULL), FLAGGED(NULL, MF_FRAME_GUESSED, NULL), FLAGGED(NULL, 0, NULL));
	FOLDS("sss", FLAGGED(NULL, 0, NULL), FLAGGED(NULL, MF_FRAME_SIGNAL, NULL), FLAGGED(NULL, 0, NULL));
	FOLDS("ss", PYTHON("f"), FLAGGED("pw", MF_FRAME_WRAPPER | MF_FRAME_GUESSED, NULL));
}

static void a_wait_keeps_the_function_that_was_called(void **state)
{
	FOLDS("ffffss", LIBC("__futex_abstimed_wait_common"), LIBC(NULL), INTERPRETER("_PySemaphore_Wait"),
	      INTERPRETER(NULL), INTERPRETER("_PyMutex_LockTimed"), PYTHON("f"));
	FOLDS("sfss", { .function = "futex_wait", .flags = MF_FRAME_KERNEL }, LIBC("__lll_lock_wait"),
	      LIBC("pthread_mutex_lock"), LIBRARY("a", "work"));
}

static void other_work_inside_a_wait_is_not_folded(void **state)
{
	FOLDS("ssss", LIBC("read"), LIBRARY("a", "handler"), LIBC("sem_wait"), PYTHON("f"));
	FOLDS("sss", LIBC("read"), LIBC("_IO_file_underflow"), LIBC("fgets"));
}

static void a_wrapper_goes_unless_it_alone_names_its_function(void **state)
{
	FOLDS("sffs", FLAGGED("pf", 0, "spin"), FLAGGED("pw", MF_FRAME_WRAPPER, "spin"),
	      FLAGGED("call", MF_FRAME_WRAPPER, NULL), PYTHON("f"));
	FOLDS("sss", LIBC("sin"), FLAGGED("pw", MF_FRAME_WRAPPER, "spin"), PYTHON("f"));
	FOLDS("fs", { .kind = MF_FRAME_PYTHON, .function = "_load", .flags = MF_FRAME_WRAPPER }, PYTHON("f"));
	FOLDS("ss", FLAGGED("call", MF_FRAME_WRAPPER, NULL), PYTHON("f"));
}

static void the_interpreters_nameless_frames_show_only_inside_its_named_ones(void **state)
{
	FOLDS("ssffs", INTERPRETER(NULL), INTERPRETER("PyList_Sort"), INTERPRETER(NULL), INTERPRETER(NULL),
	      PYTHON("f"));
}

static void raw_names_and_all_frames_fold_nothing(void **state)
{
	CHECK(0, NULL, "ss", LIBRARY("a", NULL), LIBRARY("a", NULL));
	CHECK(MF_READABLE_NAMES | MF_ALL_FRAMES, "^f$", "ssh", LIBRARY("a", NULL), LIBRARY("a", NULL), PYTHON("f"));
}

static void hiding_goes_by_any_name_but_spares_gaps_and_markers(void **state)
{
	CHECK(0, "^(spin|app\\.py|b|raw)$", "hhhhs", FLAGGED("pf", 0, "spin"), FLAGGED("raw", 0, "x"), PYTHON("f"),
	      LIBRARY("b", NULL), LIBRARY("a", "spinner"));
	CHECK(0, ".*", "ssh", { .kind = MF_FRAME_GAP, .reason = "lost", .module = "a" },
	      { .function = "<mark>", .flags = MF_FRAME_MARKER }, PYTHON("f"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_nameless_run_keeps_its_outermost_frame_in_each_library),
		cmocka_unit_test(a_built_in_stands_for_the_nameless_helpers_in_its_own_file),
		cmocka_unit_test(a_guess_and_a_signal_stay_in_sight),
		cmocka_unit_test(a_wait_keeps_the_function_that_was_called),
		cmocka_unit_test(other_work_inside_a_wait_is_not_folded),
		cmocka_unit_test(a_wrapper_goes_unless_it_alone_names_its_function),
		cmocka_unit_test(the_interpreters_nameless_frames_show_only_inside_its_named_ones),
		cmocka_unit_test(raw_names_and_all_frames_fold_nothing),
		cmocka_unit_test(hiding_goes_by_any_name_but_spares_gaps_and_markers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
