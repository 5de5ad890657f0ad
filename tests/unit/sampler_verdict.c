// Whose code a path is, and which frame a stack is charged to, for layouts and frameworks that the other tests lack.
#include "unit.h"

#include "analysis/compare.h"
#include "analysis/verdict.h"

#include <string.h>

#define STANDARD "/usr/lib/python3.12/"
#define PACKAGES "/srv/venv/lib/python3.12/site-packages/"
#define THREAD STANDARD "threading.py Thread._bootstrap", STANDARD "threading.py Thread.run"
#define FRAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum { MAX_DEPTH = 8 };

static const struct frame *add_python(struct frames *frames, const char *file, const char *name)
{
	return frames_add(frames, &(struct mf_frame){ MF_FRAME_PYTHON, .function = name, .file = file });
}

static void expect_origin(const char *file, enum owner owner, const char *library)
{
	struct frames frames = { 0 };
	struct origin origin = origin_of(add_python(&frames, file, "<module>")->function);
	if (origin.owner != owner || strcmp(origin.library ? origin.library : "", library) != 0)
		fail_msg("%s: owner %d, library %s", file, origin.owner, origin.library);
	origin_free(&origin);
	frames_clear(&frames);
}

static void paths_tell_the_owner(void **state)
{
	expect_origin("/srv/app/views.py", OWNER_USER, "");
	expect_origin("/home/ann/python3.12/notes.py", OWNER_USER, "");
	expect_origin("/srv/app/bin/import.py", OWNER_USER, "");
	expect_origin("<stdin>", OWNER_USER, "");
	expect_origin("/srv/venv/bin/gunicorn", OWNER_NOBODY, "");
	expect_origin("<attrs generated init Point>", OWNER_NOBODY, "");
	expect_origin(STANDARD "json/encoder.py", OWNER_STANDARD, "json");
	expect_origin("/usr/lib64/python3.13t/queue.py", OWNER_STANDARD, "queue");
	expect_origin("/opt/pypy/lib-python/3/queue.py", OWNER_STANDARD, "queue");
	expect_origin("<frozen importlib._bootstrap>", OWNER_STANDARD, "importlib");
	expect_origin(PACKAGES "six.py", OWNER_PACKAGE, "six");
	expect_origin("/usr/lib/python3/dist-packages/django/db/utils.py", OWNER_FRAMEWORK, "django");
}

static void users_paths_are_as_short_as_tells_them_apart(void **state)
{
	static const char *const paths[][2] = {
		{ "/srv/shop/views.py", "shop/views.py" },
		{ "/srv/a/blog/views.py", "a/blog/views.py" },
		{ "/srv/b/blog/views.py", "b/blog/views.py" },
		{ "/srv/shop/reviews.py", "reviews.py" },
		{ "/srv/shop/__init__.py", "shop/__init__.py" },
		{ "run.py", "run.py" },
		{ "", "" },
	};
	struct frames frames = { 0 };
	struct origins origins = { 0 };
	for (size_t i = 0; i < COUNT(paths); i++) {
		add_python(&frames, paths[i][0], "one");
		add_python(&frames, paths[i][0], "other");
	}
	origins_update(&origins, &frames);
	for (size_t i = 0; i < COUNT(paths); i++)
		assert_string_equal(origins_get(&origins, add_python(&frames, paths[i][0], "one"))->path, paths[i][1]);
	origins_free(&origins);
	frames_clear(&frames);
}

// Each of `texts` is a file, a space and a function, from the root on.
static void expect_wait(const char *const *texts, enum mf_cause cause, const char *blamed, enum idleness idleness)
{
	struct frames frames = { 0 };
	struct origins origins = { 0 };
	const struct frame *path[MAX_DEPTH];
	size_t depth = 0;
	for (; texts[depth]; depth++) {
		char *file = alloc_format("%.*s", (int)strcspn(texts[depth], " "), texts[depth]);
		path[depth] = add_python(&frames, file, texts[depth] + strlen(file) + 1);
		free(file);
	}
	origins_update(&origins, &frames);
	struct stack_state waiting = { TRAIT_WAITING, .cause = cause };
	struct judged_stack stack = judged_stack_of(path, depth, &origins, &waiting);
	struct verdict verdict = verdict_of(&stack);
	assert_string_equal(verdict.blamed->function->name, blamed);
	assert_int_equal(verdict.idleness, idleness);
	origins_free(&origins);
	frames_clear(&frames);
}

static void a_forked_worker_is_not_charged_to_its_parents_frames(void **state)
{
	expect_wait(FRAMES("app.py main", STANDARD "multiprocessing/process.py BaseProcess._bootstrap",
			   STANDARD "multiprocessing/pool.py worker",
			   STANDARD "multiprocessing/queues.py SimpleQueue.get"),
		    MF_CAUSE_PIPE, "SimpleQueue.get", IDLE_POOL);
}

static void a_query_counts_without_the_users_frames(void **state)
{
	expect_wait(FRAMES(PACKAGES "gunicorn/workers/sync.py handle", PACKAGES "django/db/utils.py execute"),
		    MF_CAUSE_SOCKET, "execute", NOT_IDLE);
}

static void an_installed_application_stands_in_for_the_users_code(void **state)
{
	expect_wait(
		FRAMES(PACKAGES "flask/app.py dispatch", PACKAGES "shop/views.py order", PACKAGES "retry/api.py wait"),
		MF_CAUSE_SLEEP, "order", NOT_IDLE);
	expect_wait(FRAMES(THREAD, PACKAGES "metrics/flusher.py run"), MF_CAUSE_SLEEP, "run", IDLE_BACKGROUND);
}

static void a_sleep_is_idle_only_in_a_threads_own_loop(void **state)
{
	expect_wait(FRAMES(THREAD, "app.py poll"), MF_CAUSE_SLEEP, "poll", IDLE_BACKGROUND);
	expect_wait(FRAMES(THREAD, "app.py poll", "app.py back_off"), MF_CAUSE_SLEEP, "back_off", NOT_IDLE);
	expect_wait(FRAMES("app.py <module>", "app.py main"), MF_CAUSE_SLEEP, "main", NOT_IDLE);
}

static void a_handlers_wait_is_never_idle(void **state)
{
#define HANDLER PACKAGES "flask/app.py dispatch", "app.py view"
	expect_wait(FRAMES(HANDLER, STANDARD "asyncio/runners.py run"), MF_CAUSE_EVENTS, "view", NOT_IDLE);
	expect_wait(FRAMES(HANDLER, STANDARD "queue.py Queue.get"), MF_CAUSE_LOCK, "view", NOT_IDLE);
	expect_wait(FRAMES(PACKAGES "click/core.py invoke", "app.py serve", STANDARD "asyncio/runners.py run"),
		    MF_CAUSE_EVENTS, "serve", IDLE_EVENT_LOOP);
}

static void generated_code_and_comprehensions_belong_to_their_callers(void **state)
{
	expect_wait(FRAMES("app.py main", "app.py load", "app.py load.<locals>.<listcomp>", "<string> __init__"),
		    MF_CAUSE_FILE, "load", NOT_IDLE);
	expect_wait(FRAMES("<string> <module>", "<string> load"), MF_CAUSE_FILE, "load", NOT_IDLE);
}

static void a_change_must_be_beyond_noise(void **state)
{
	struct comparison comparison = { .base = { 1, { 1000 }, { 1 } }, .now = { 1, { 1000 }, { 1 } } };
	assert_false(compare_is_significant(&comparison, COMPARED_THREADS, 100, 140));
	assert_true(compare_is_significant(&comparison, COMPARED_THREADS, 100, 150));
	assert_true(compare_is_significant(&comparison, COMPARED_THREADS, 20, 0));
	comparison.now.samples_in_look[COMPARED_THREADS] = 10;
	assert_false(compare_is_significant(&comparison, COMPARED_THREADS, 100, 150));
	comparison.base = comparison.now = (struct side){ 1, { 1000000 }, { 1 } };
	assert_false(compare_is_significant(&comparison, COMPARED_THREADS, 500000, 520000));
	assert_false(compare_is_significant(&comparison, COMPARED_THREADS, 0, 5000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_tell_the_owner),
		cmocka_unit_test(users_paths_are_as_short_as_tells_them_apart),
		cmocka_unit_test(a_forked_worker_is_not_charged_to_its_parents_frames),
		cmocka_unit_test(a_query_counts_without_the_users_frames),
		cmocka_unit_test(an_installed_application_stands_in_for_the_users_code),
		cmocka_unit_test(a_sleep_is_idle_only_in_a_threads_own_loop),
		cmocka_unit_test(a_handlers_wait_is_never_idle),
		cmocka_unit_test(generated_code_and_comprehensions_belong_to_their_callers),
		cmocka_unit_test(a_change_must_be_beyond_noise),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
