#include "record/recording.h"

#include "common/clock.h"
#include "common/reserve.h"

#include <math.h>
#include <string.h>

void recording_init(struct recording *recording, const struct options *options)
{
	recording->options = options;
	recording->subjects.flags = options->shared.flags;
	recording->subjects.prints_logs = options->shared.debug;
	recording->subjects.rate = options->rate;
	bool needs_threads = options->by_thread || options->top || options->thread_choices.count;
	recording->subjects.keeps = needs_threads ? PROFILE_THREADS : PROFILE_STACKS;
	EACH(destination, &options->destinations)
		recording->subjects.keeps = MAX(recording->subjects.keeps, destination->format->needs);
}

void recording_free(struct recording *recording)
{
	subjects_free(&recording->subjects);
	stats_clear(&recording->run);
	stats_clear(&recording->interval);
}

// Each interval asks the wall clock anew, since that may have been set meanwhile.
static void date_interval(struct recording *recording)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	double seconds =
		(double)now.tv_nsec / NS_PER_SECOND - (clock_now() - recording->origin - recording->interval_start);
	recording->interval_date = (struct timespec){ now.tv_sec + (time_t)floor(seconds),
						      (long)((seconds - floor(seconds)) * NS_PER_SECOND) };
}

void recording_set_origin(struct recording *recording, double origin)
{
	recording->origin = origin;
	date_interval(recording);
}

struct look recording_look(const struct recording *recording, double time)
{
	return (struct look){ recording->origin + time, recording->origin + recording->last_look, recording->delay,
			      .follows_pause = recording->delay && strcmp(recording->delay, STATS_SUSPENDED) == 0 };
}

void recording_advance(struct recording *recording, double time)
{
	recording->run.seconds = time;
	recording->interval.seconds = time - recording->interval_start;
}

static void note_growth(struct recording *recording, size_t growth)
{
	recording->profile_size += growth;
	if (growth)
		reserve_grow(recording->profile_size);
}

void recording_count_samples(struct recording *recording, double time, uint64_t ticks)
{
	// A new descendant is at work, though it may end before it can be sampled.
	bool is_active = recording->options->mode == MF_MODE_CPU && recording->subjects.family.has_newborns;
	size_t growth = 0;
	struct look look = recording_look(recording, time);
	recording->last_look = time;
	recording->delay = NULL;
	EACH(entry, &recording->subjects.living) {
		struct subject *subject = *entry;
		size_t size_before = counter_profile_size(&subject->counter);
		const struct mf_sample *sample = subject->sample;
		bool is_by_clock = sample->capture == MF_CAPTURE_CLOCK;
		uint64_t weight = is_by_clock ? 1 : ticks;
		subject->counter.ticks += ticks;
		subject->counter.unshown_ticks += ticks;
		if (!weight)
			continue;
		if (subject->counter.keeps == PROFILE_TIMELINES) {
			tracks_begin_sample(&subject->counter.tracks, &look, sample);
			tracks_check_memory(&subject->counter.tracks, subject->info.pid);
		}
		counter_add(&subject->counter, subject->process, sample, weight);
		growth += counter_profile_size(&subject->counter) - size_before;
		stats_add_sample(&recording->run, time, sample, weight);
		stats_add_sample(&recording->interval, time - recording->interval_start, sample, weight);
		is_active |= (sample->thread_count && !is_by_clock) ||
			     (recording->options->mode == MF_MODE_CPU && sample->running);
	}
	stats_add_ticks(&recording->run, time, ticks, is_active);
	stats_add_ticks(&recording->interval, time - recording->interval_start, ticks, is_active);
	note_growth(recording, growth);
}

void recording_survey(struct recording *recording, uint64_t ticks, double interval)
{
	size_t growth = 0;
	EACH(subject, &recording->subjects.living) {
		struct counter *counter = &(*subject)->counter;
		size_t size_before = counter_profile_size(counter);
		tracks_begin_survey(&counter->tracks);
		const struct mf_sample *survey = subjects_survey(*subject);
		// A new process has not lived through all the ticks.
		if (survey && counter->ticks)
			counter_add_survey(counter, (*subject)->process, survey, MIN(ticks, counter->ticks), interval);
		growth += counter_profile_size(counter) - size_before;
	}
	note_growth(recording, growth);
}

void recording_look_at_tasks(struct recording *recording, double time)
{
	size_t growth = 0;
	EACH(subject, &recording->subjects.living) {
		struct counter *counter = &(*subject)->counter;
		const struct mf_task_look *look = subjects_look_at_tasks(*subject);
		if (!look)
			continue;
		size_t size_before = counter_profile_size(counter);
		uint64_t ticks = counter_add_tasks(counter, look);
		growth += counter_profile_size(counter) - size_before;
		stats_add_tasks(&recording->run, time, look, ticks);
		stats_add_tasks(&recording->interval, time - recording->interval_start, look, ticks);
	}
	recording->run.task_looks++;
	recording->interval.task_looks++;
	note_growth(recording, growth);
}

void recording_count_missed(struct recording *recording, double from, double until, uint64_t missed, const char *reason)
{
	double start = recording->interval_start;
	recording->delay = reason;
	stats_add_missed(&recording->run, from, until, missed, reason);
	stats_add_missed(&recording->interval, from - start, until - start, missed, reason);
}

void recording_start_interval(struct recording *recording, double time)
{
	subjects_start_over(&recording->subjects);
	stats_clear(&recording->interval);
	recording->profile_size = 0;
	recording->interval_start = time;
	date_interval(recording);
}
