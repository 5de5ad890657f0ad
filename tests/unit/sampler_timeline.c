// From looks at one thread to its timeline and its trace, on a clock of the test's own.
#include "common/clock.h"
#include "unit.h"

#include "formats/formats.h"
#include "record/tracks.h"

#include <string.h>

enum { PID = 4121, RATE = 100, NS_PER_MS = 1000000 };
// Far ahead of the real clock, which a survey reads too.
#define START 1e9

struct scene {
	struct profile profile;
	struct tracks tracks;
	struct thread_track track;
	double last_look;
};

static struct scene scene_in(enum mf_mode mode)
{
	return (struct scene){ { .rate = RATE, .mode = mode, .stats.seconds = 1 },
			       { .rate = RATE },
			       .last_look = START };
}

static struct mf_thread thread_at(int ms, enum mf_thread_state state)
{
	return (struct mf_thread){ PID, state, .complete = true,
				   .time_ns = (uint64_t)(START * NS_PER_SECOND) + (uint64_t)ms * NS_PER_MS };
}

static void look(struct scene *scene, int ms, struct mf_sample sample)
{
	double time = START + (double)ms / MS_PER_SECOND;
	tracks_begin_sample(&scene->tracks, &(struct look){ time, scene->last_look, .delay = "late" }, &sample);
	scene->last_look = time;
}

static void add_copy(struct scene *scene, int ms, size_t stack)
{
	struct mf_thread thread = thread_at(ms, MF_THREAD_RUNNING);
	tracks_add_sampled(&scene->tracks, &scene->track, &thread, stack, 1);
}

static void tick(struct scene *scene, int ms, size_t stack)
{
	look(scene, ms, (struct mf_sample){ 1, .capture = MF_CAPTURE_PTRACE });
	add_copy(scene, ms, stack);
}

static void harvest(struct scene *scene, int ms)
{
	look(scene, ms, (struct mf_sample){ 1, .capture = MF_CAPTURE_CLOCK });
}

// Stack 0 stands for a running thread.
static void survey(struct scene *scene, int ms, size_t stack, bool has_not_run)
{
	struct mf_thread thread = thread_at(ms, stack ? MF_THREAD_BLOCKED : MF_THREAD_RUNNING);
	thread.wait_ns = has_not_run;
	tracks_begin_survey(&scene->tracks);
	tracks_add_surveyed(&scene->tracks, &scene->track, &thread, stack);
}

// `expected` has the milliseconds of each boundary, and between them the entries. Frees the scene.
static void expect_timeline(struct scene *scene, const char *expected)
{
	struct timeline timeline = tracks_make_timeline(&scene->tracks, &scene->track, &scene->profile, START);
	assert_true(timeline.count * sizeof *timeline.items <= tracks_profile_size(&scene->tracks));
	char *text;
	size_t size;
	FILE *stream = alloc_open_text(&text, &size);
	fprintf(stream, "%.0f", timeline.items[0].start * MS_PER_SECOND);
	EACH(entry, &timeline) {
		assert_true(entry == timeline.items || entry->start == entry[-1].end);
		if (entry->kind == TIMELINE_GAP || entry->kind == TIMELINE_LEFT_OUT)
			fprintf(stream, " [%s]", entry->kind == TIMELINE_GAP ? entry->reason : "left out");
		else
			fprintf(stream, " %s%zu", entry->kind == TIMELINE_SAMPLED ? "stack" : "wait", entry->stack);
		fprintf(stream, " %.0f", entry->end * MS_PER_SECOND);
	}
	fclose(stream);
	assert_string_equal(text, expected);
	free(text);
	list_free(&timeline);
	thread_track_free(&scene->track);
	tracks_free(&scene->tracks);
}

static void stacks_change_halfway_and_gaps_stay_open(void **state)
{
	struct scene scene = scene_in(MF_MODE_WALL);
	tick(&scene, 10, 1);
	tick(&scene, 28, 1);
	tick(&scene, 32, 2);
	tick(&scene, 200, 2);
	look(&scene, 210, (struct mf_sample){ .capture = MF_CAPTURE_PTRACE });
	tracks_add_dropped(&scene.tracks, &scene.track);
	tick(&scene, 220, 2);
	expect_timeline(&scene, "5 stack1 30 stack2 37 [late] 195 stack2 205 [a sample was dropped] 215 stack2 225");
}

static void thread_that_is_slow_to_stop_was_there_all_along(void **state)
{
	struct scene scene = scene_in(MF_MODE_WALL);
	tick(&scene, 10, 1);
	look(&scene, 20, (struct mf_sample){ 1, .kernel_wait_ns = UINT64_C(100) * NS_PER_MS });
	add_copy(&scene, 120, 2);
	tick(&scene, 130, 1);
	expect_timeline(&scene, "5 stack1 15 stack2 125 stack1 135");
}

static void late_harvest_is_no_gap_and_cuts_into_a_wait(void **state)
{
	struct scene scene = scene_in(MF_MODE_CPU);
	harvest(&scene, 10);
	for (int ms = 20; ms <= 100; ms += 20)
		survey(&scene, ms, 1, false);
	harvest(&scene, 110);
	add_copy(&scene, 50, 2);
	add_copy(&scene, 60, 2);
	expect_timeline(&scene, "15 wait1 45 stack2 65 wait1 105");
}

static void wait_spans_rare_surveys_only_if_the_thread_has_not_run(void **state)
{
	struct scene scene = scene_in(MF_MODE_CPU);
	harvest(&scene, 10);
	survey(&scene, 100, 1, false);
	survey(&scene, 300, 1, true);
	survey(&scene, 500, 1, false);
	expect_timeline(&scene, "95 wait1 305 [left out] 495 wait1 505");
}

static void wait_does_not_reach_past_a_sample(void **state)
{
	struct scene scene = scene_in(MF_MODE_CPU);
	harvest(&scene, 10);
	for (int ms = 20; ms <= 80; ms += 30)
		survey(&scene, ms, ms == 50, false);
	harvest(&scene, 90);
	add_copy(&scene, 20, 1);
	add_copy(&scene, 40, 1);
	add_copy(&scene, 60, 2);
	add_copy(&scene, 80, 2);
	expect_timeline(&scene, "15 stack1 45 wait1 55 stack2 85");
}

static void only_brief_queueing_is_bridged(void **state)
{
	struct scene scene = scene_in(MF_MODE_CPU);
	harvest(&scene, 10);
	for (int ms = 20; ms <= 200; ms += 20)
		survey(&scene, ms, 0, false);
	harvest(&scene, 210);
	add_copy(&scene, 20, 1);
	add_copy(&scene, 50, 1);
	add_copy(&scene, 80, 2);
	add_copy(&scene, 200, 2);
	expect_timeline(&scene, "15 stack1 65 stack2 85 [left out] 195 stack2 205");
}

static void lost_copies_are_a_gap(void **state)
{
	struct scene scene = scene_in(MF_MODE_CPU);
	const struct mf_thread *lost = &(struct mf_thread){ PID, .gap_reason = MF_REASON_BUFFER_FULL };
	harvest(&scene, 10);
	look(&scene, 100, (struct mf_sample){ 1, .dropped = 1, .dropped_threads = &lost, .capture = MF_CAPTURE_CLOCK });
	add_copy(&scene, 14, 1);
	harvest(&scene, 110);
	add_copy(&scene, 104, 1);
	expect_timeline(&scene, "9 stack1 19 [the kernel could not keep all its copies] 99 stack1 109");
}

static void long_trace_loses_its_shortest_slices(void **state)
{
	enum { ENTRIES = 1000100 };
	struct profile *profile = profile_create(0);
	profile->rate = RATE;
	profile_add_process(profile, &(struct process_info){ PID, .command = (char[]){ "python3" } });
	profile_add_thread(profile, 0, PID, "MainThread");
	const struct frame *frames[] = { frames_add_root(&profile->frames, "outer"),
					 frames_add_root(&profile->frames, "inner") };
	for (size_t depth = 1; depth <= COUNT(frames); depth++)
		profile_add_stack(profile, &(struct profile_stack){ .depth = depth, .frames = frames });
	for (size_t i = 0; i < ENTRIES; i++)
		timeline_append(&profile->threads.items[0].timeline,
				(struct timeline_entry){ (double)i / RATE, (double)(i + 1) / RATE, .stack = i % 2 });
	char *text;
	size_t size;
	FILE *stream = alloc_open_text(&text, &size);
	write_chrometrace(stream, profile);
	fclose(stream);
	assert_non_null(strstr(text, "slices of less than 0.0164 s are left out"));
	assert_non_null(strstr(text, "\"dur\":10001000000,\"cat\":\"other\",\"name\":\"outer\""));
	assert_null(strstr(text, "inner"));
	free(text);
	profile_destroy(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_change_halfway_and_gaps_stay_open),
		cmocka_unit_test(thread_that_is_slow_to_stop_was_there_all_along),
		cmocka_unit_test(late_harvest_is_no_gap_and_cuts_into_a_wait),
		cmocka_unit_test(wait_spans_rare_surveys_only_if_the_thread_has_not_run),
		cmocka_unit_test(wait_does_not_reach_past_a_sample),
		cmocka_unit_test(only_brief_queueing_is_bridged),
		cmocka_unit_test(lost_copies_are_a_gap),
		cmocka_unit_test(long_trace_loses_its_shortest_slices),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
