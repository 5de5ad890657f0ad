// A profile stands alone: these tests build one by hand, with no process, and write it in each format.
#include "unit.h"

#include "formats/formats.h"
#include "profile/shape.h"
#include "profile/trust.h"

#include <string.h>
#include <zlib.h>

enum { PID = 4121, WORKER_TID = 4122, RATE = 100 };
enum { MAX_DEPTH = 2 };

// Overwrites the text before freeing it, so that a profile that still pointed at the text would show it.
static void spoil(char *text)
{
	explicit_bzero(text, strlen(text));
	free(text);
}

static void add_process(struct profile *profile)
{
	struct process_info info = { .pid = PID, .command = alloc_copy("/usr/bin/python3 serve.py") };
	char *version = alloc_copy("3.12.4");
	process_info_add_runtime(&info, &(struct mf_runtime_info){ .title = "CPython", .version = version });
	profile_add_process(profile, &info);
	spoil(version);
	explicit_bzero(info.command, strlen(info.command));
	process_info_free(&info);
}

// Adds `ticks` samples of serve(), alone or calling the native function `callee`, to a thread's timeline.
// They begin when the samples before them, of any thread, end.
static void add_samples(struct profile *profile, size_t thread, const char *callee, uint64_t ticks)
{
	char *callee_name = alloc_copy(callee ? callee : "");
	const struct mf_frame python = { MF_FRAME_PYTHON, .function = "serve", .file = "serve.py", .line = 34 };
	const struct mf_frame native = { MF_FRAME_NATIVE, .function = callee_name, .module = "libtally.so" };
	const struct mf_frame *innermost = callee ? &native : &python;
	const struct frame *frames[MAX_DEPTH] = { frames_add(&profile->frames, &python),
						  frames_add(&profile->frames, innermost) };
	size_t stack =
		profile_add_stack(profile, &(struct profile_stack){ thread,
								    callee ? MAX_DEPTH : 1,
								    frames,
								    { TRAIT_HOLDS_GIL, .code = category_of(innermost) },
								    { .count = ticks } });
	double start = (double)profile->stats.total.samples / RATE;
	timeline_append(&profile->threads.items[thread].timeline,
			(struct timeline_entry){ start, start + (double)ticks / RATE, .stack = stack, .ticks = ticks });
	profile->stats.total.samples += ticks;
	spoil(callee_name);
}

// The stacks are added out of order, and one of them twice.
static struct profile *build(const struct format *format, bool has_roots)
{
	struct profile *profile = profile_create(DETAIL_ALL);
	profile->rate = RATE;
	profile->mode = MF_MODE_WALL;
	profile->has_states = true;
	profile->ran_out_of_memory = true;
	profile->stats.seconds = 1;
	add_process(profile);
	char *name = alloc_copy("MainThread");
	size_t main_thread = profile_add_thread(profile, 0, PID, name);
	spoil(name);
	size_t worker = profile_add_thread(profile, 0, WORKER_TID, NULL);
	add_samples(profile, main_thread, "tally_words", 50);
	add_samples(profile, main_thread, NULL, 20);
	add_samples(profile, main_thread, "tally_words", 5);
	add_samples(profile, worker, "compress", 25);
	profile_finish(profile);
	trust_review(profile);
	struct profile *shaped =
		profile_reshape(profile, &(struct shape){ format->detail, has_roots, .has_thread_roots = has_roots });
	profile_destroy(profile);
	return shaped;
}

// In the format that the file's name picks. To be freed.
static char *write_as(const char *path, bool has_roots, size_t *size)
{
	const struct format *format = format_for_path(NULL, path);
	struct profile *profile = build(format, has_roots);
	char *text;
	FILE *stream = alloc_open_text(&text, size);
	format->write(stream, profile);
	fclose(stream);
	profile_destroy(profile);
	return text;
}

// `parts` ends in NULL.
static void expect_in(const char *bytes, size_t size, const char *const *parts)
{
	for (; *parts; parts++)
		if (!memmem(bytes, size, *parts, strlen(*parts)))
			fail_msg("'%s' is not in:\n%.*s", *parts, (int)size, bytes);
}

static void expect_written(const char *path, const char *const *parts)
{
	size_t size;
	char *text = write_as(path, false, &size);
	expect_in(text, size, parts);
	free(text);
}

#define PARTS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TITLE "Process 4121: /usr/bin/python3 serve.py  (CPython 3.12.4)"
#define SUMMARY "100 samples in 1.0 s at 100 Hz, mode wall"
#define WARNING "memory ran out after 1.0 s"

static void folded_has_sorted_and_merged_stacks(void **state)
{
	size_t size;
	char *text = write_as("out.folded", false, &size);
	assert_string_equal(text, "serve (serve.py:34) 20\n"
				  "serve (serve.py:34);compress 25\n"
				  "serve (serve.py:34);tally_words 55\n");
	free(text);
}

static void roots_name_the_process_and_the_thread(void **state)
{
	size_t size;
	char *text = write_as("out.folded", true, &size);
	assert_string_equal(
		text, "process 4121 (python3 serve.py);thread 4121 (MainThread);serve (serve.py:34) 20\n"
		      "process 4121 (python3 serve.py);thread 4121 (MainThread);serve (serve.py:34);tally_words 55\n"
		      "process 4121 (python3 serve.py);thread 4122 (ended);serve (serve.py:34);compress 25\n");
	free(text);
}

static void report_has_the_heading_and_the_shares(void **state)
{
	expect_written("out.txt",
		       PARTS(TITLE, SUMMARY, WARNING, "Python code 20%, interpreter 0%, native libraries 80%",
			     "100%  serve  serve.py:34  through tally_words: calls libtally.so (80%), computes (20%)",
			     " 20.0%  100.0%  py  serve", "55.0% of samples:"));
}

// The functions are numbered by name: compress, serve, tally_words.
static void speedscope_keeps_the_order_of_time(void **state)
{
	expect_written("out.json", PARTS(TITLE, "\"name\":\"thread 4121 (MainThread)\"",
					 "\"samples\":[\n[1,2],\n[1],\n[1,2],\n[]],\n\"weights\":[0.5,0.2,0.05,0.25]",
					 "\"samples\":[\n[],\n[1,0]],\n\"weights\":[0.75,0.25]"));
}

static void flame_graphs_have_the_counts(void **state)
{
	expect_written("out.html",
		       PARTS(TITLE, SUMMARY, WARNING,
			     "{\"count\":75,\"process\":0,\"tid\":4121,\"name\":\"thread 4121 (MainThread)\"",
			     "{\"count\":25,\"process\":0,\"tid\":4122,\"name\":\"thread 4122 (ended)\""));
	expect_written("out.svg", PARTS(TITLE, SUMMARY, WARNING, "tally_words\nlibtally.so\n55 samples, 55.00%",
					"serve\nserve.py\n100 samples, 100.00%"));
}

static void pprof_is_a_whole_stream_with_the_texts(void **state)
{
	enum { GZIP_WRAPPER = 16 }; // added to the window's bits
	size_t size;
	char *packed = write_as("out.pprof", false, &size);
	unsigned char message[BUFSIZ];
	z_stream zip = { (unsigned char *)packed, (uInt)size, .next_out = message, .avail_out = sizeof message };
	assert_int_equal(inflateInit2(&zip, MAX_WBITS + GZIP_WRAPPER), Z_OK);
	assert_int_equal(inflate(&zip, Z_FINISH), Z_STREAM_END);
	expect_in((const char *)message, zip.total_out,
		  PARTS(TITLE, SUMMARY, WARNING, "tally_words", "MainThread", "4122"));
	inflateEnd(&zip);
	free(packed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folded_has_sorted_and_merged_stacks),
		cmocka_unit_test(roots_name_the_process_and_the_thread),
		cmocka_unit_test(report_has_the_heading_and_the_shares),
		cmocka_unit_test(speedscope_keeps_the_order_of_time),
		cmocka_unit_test(flame_graphs_have_the_counts),
		cmocka_unit_test(pprof_is_a_whole_stream_with_the_texts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
