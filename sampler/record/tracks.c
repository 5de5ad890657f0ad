#include "record/tracks.h"

#include "common/clock.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// The kernel's clock varies its period a little. A longer time between copies means that it passed the thread over.
#define LONGEST_CLOCK_PERIOD 1.5 // in periods
#define SECONDS_BETWEEN_MEMORY_CHECKS 0.015
// An entry of one layer can cut an entry of a lower layer in two.
#define ENTRIES_FOR_ONE 2

static const char slow_look[] = "a thread was slow to stop, or the sampler was late";

static double half_period(const struct tracks *tracks)
{
	return 1 / (2 * tracks->rate);
}

static double time_of(const struct mf_thread *thread)
{
	return (double)thread->time_ns / NS_PER_SECOND;
}

static void add_gap(struct tracks *tracks, double start, double end, const char *reason, size_t threads)
{
	size_t count = tracks->gaps.count;
	start = count ? fmax(start, tracks->gaps.items[count - 1].end) : start;
	if (start < end)
		timeline_append(&tracks->gaps, (struct timeline_entry){ start, end, TIMELINE_GAP, .reason = reason });
	tracks->most_entries += ENTRIES_FOR_ONE * (tracks->gaps.count - count) * MAX(threads, tracks->surveyed_threads);
}

// While the kernel's clock runs, it does not matter how late we fetch its copies.
static bool follows_gap(const struct tracks *tracks, const struct look *look)
{
	return (!tracks->is_on_clock || look->follows_pause) &&
	       look->time - look->previous > timeline_resolution(tracks->rate);
}

// The kernel counts the copies that it could not make, and tells neither their threads nor their times.
static bool has_lost_copies(const struct mf_sample *sample)
{
	for (size_t i = 0; i < sample->dropped; i++) {
		const char *reason = sample->dropped_threads[i]->gap_reason;
		if (reason && (!strcmp(reason, MF_REASON_BUFFER_FULL) || !strcmp(reason, MF_REASON_TOO_COSTLY)))
			return true;
	}
	return false;
}

void tracks_begin_sample(struct tracks *tracks, const struct look *look, const struct mf_sample *sample)
{
	bool is_by_clock = sample->capture == MF_CAPTURE_CLOCK;
	tracks->is_on_clock &= is_by_clock;
	if (follows_gap(tracks, look))
		add_gap(tracks, look->previous + half_period(tracks), look->time - half_period(tracks),
			look->delay ? look->delay : slow_look, sample->thread_count);
	if (is_by_clock && has_lost_copies(sample))
		add_gap(tracks, look->previous, look->time, "the kernel could not keep all its copies",
			sample->thread_count);
	tracks->is_on_clock = is_by_clock;
	tracks->samples++;
	tracks->look = *look;
	tracks->reached = look->time;
	tracks->kernel_wait = (double)sample->kernel_wait_ns / NS_PER_SECOND;
}

void tracks_close(struct tracks *tracks, const struct look *end)
{
	if (follows_gap(tracks, end))
		add_gap(tracks, end->previous + half_period(tracks), end->time, end->delay ? end->delay : slow_look, 0);
}

// `seen` runs from the first moment at which we know that it held to the last. It takes over from the lane's last
// entry at `boundary`, or stands alone if that is NAN.
static void add_sighting(struct tracks *tracks, struct lane *lane, struct timeline_entry seen, double boundary)
{
	size_t count = lane->timeline.count;
	struct timeline_entry *last = count ? &lane->timeline.items[count - 1] : NULL;
	double margin = half_period(tracks);
	if (last && isnan(boundary) && seen.start - margin < last->end)
		boundary = (lane->last_seen + seen.start) / 2;
	if (last && !isnan(boundary))
		seen.start = last->end = fmax(boundary, lane->last_seen);
	else
		seen.start -= margin;
	lane->last_seen = fmax(seen.start, seen.end);
	seen.end = lane->last_seen + margin;
	timeline_append(&lane->timeline, seen);
	tracks->most_entries += ENTRIES_FOR_ONE * (lane->timeline.count - count);
}

static void add_to_samples(struct tracks *tracks, struct lane *lane, struct timeline_entry seen)
{
	double distance = seen.start - lane->last_seen;
	bool is_next = tracks->is_on_clock ?
			       distance <= LONGEST_CLOCK_PERIOD / tracks->rate :
			       lane->last_look + 1 == tracks->samples && distance <= timeline_resolution(tracks->rate);
	add_sighting(tracks, lane, seen, is_next ? lane->last_seen + distance / 2 : NAN);
	lane->last_look = tracks->samples;
}

// A sample can take long, as it waits for a thread to stop. We know of some threads where they were meanwhile.
static void time_by_tick(struct tracks *tracks, const struct mf_thread *thread, struct timeline_entry *seen)
{
	if (time_of(thread) >= tracks->look.time) {
		// A thread that is slow to stop runs none of its own code.
		seen->start = fmin(seen->end, fmax(tracks->reached, seen->end - tracks->kernel_wait));
	} else if (thread->state == MF_THREAD_RUNNING) {
		// The stack has no time, since the thread never stopped.
		seen->start = tracks->reached;
		seen->end = fmax(tracks->reached, tracks->look.time + tracks->kernel_wait);
	} else {
		// The stack is an old one, since the thread has not run.
		seen->start = tracks->look.time;
		seen->end = tracks->reached;
	}
	tracks->reached = fmax(tracks->reached, seen->end);
}

void tracks_add_sampled(struct tracks *tracks, struct thread_track *track, const struct mf_thread *thread, size_t stack,
			uint64_t ticks)
{
	struct timeline_entry seen = { time_of(thread), time_of(thread), TIMELINE_SAMPLED, { stack }, ticks };
	if (!tracks->is_on_clock)
		time_by_tick(tracks, thread, &seen);
	add_to_samples(tracks, &track->samples, seen);
}

void tracks_add_dropped(struct tracks *tracks, struct thread_track *track)
{
	struct timeline_entry drop = { tracks->look.time, tracks->look.time, TIMELINE_GAP,
				       .reason = "a sample was dropped" };
	if (!tracks->is_on_clock) {
		add_to_samples(tracks, &track->samples, drop);
		return;
	}
	// A dropped copy has lost its time, so all that the samples leave of the harvest is in doubt.
	size_t count = track->drops.count;
	drop.start = tracks->look.previous;
	timeline_append(&track->drops, drop);
	tracks->most_entries += ENTRIES_FOR_ONE * (track->drops.count - count);
}

void tracks_begin_survey(struct tracks *tracks)
{
	tracks->surveys++;
	tracks->reached = clock_now();
	tracks->surveyed_threads = 0;
}

// Where a survey's sighting takes over from the one before; NAN if too much may have happened in between.
static double survey_boundary(const struct tracks *tracks, const struct lane *lane, const struct timeline_entry *seen,
			      bool has_not_run)
{
	if (!lane->timeline.count || lane->last_look + 1 != tracks->surveys)
		return NAN;
	const struct timeline_entry *last = &lane->timeline.items[lane->timeline.count - 1];
	double reach = timeline_resolution(tracks->rate);
	double distance = seen->start - lane->last_seen;
	if (distance > 2 * reach && !(has_not_run && last->kind == seen->kind && last->stack == seen->stack))
		return NAN;
	if (last->kind == seen->kind)
		return lane->last_seen + distance / 2;
	// The samples tell better than a survey when a thread ran, so a wait gets the time in doubt.
	return seen->kind == TIMELINE_SURVEYED ? seen->start - fmin(distance, reach) :
						 lane->last_seen + fmin(distance, reach);
}

static void add_seen_wait(const struct tracks *tracks, struct timeline *waits, double time, bool is_same_wait)
{
	double start = is_same_wait ? waits->items[waits->count - 1].end : time - half_period(tracks);
	timeline_append(waits, (struct timeline_entry){ start, time + half_period(tracks), .kind = TIMELINE_SURVEYED });
}

void tracks_add_surveyed(struct tracks *tracks, struct thread_track *track, const struct mf_thread *thread,
			 size_t stack)
{
	double time = tracks->reached = fmax(tracks->reached, time_of(thread));
	struct timeline_entry seen = { time, time, .kind = TIMELINE_READY };
	if (thread->state != MF_THREAD_RUNNING)
		seen = (struct timeline_entry){ time, time, TIMELINE_SURVEYED, .stack = stack };
	size_t count = track->surveys.timeline.count;
	add_sighting(tracks, &track->surveys, seen, survey_boundary(tracks, &track->surveys, &seen, thread->wait_ns));
	if (seen.kind == TIMELINE_SURVEYED)
		add_seen_wait(tracks, &track->seen_waits, time, track->surveys.timeline.count == count);
	track->surveys.last_look = tracks->surveys;
	tracks->surveyed_threads++;
}

// 0 if the process has ended, or its size cannot be read.
static uint64_t read_resident_bytes(pid_t pid)
{
	char text[sizeof "18446744073709551615 18446744073709551615"]; // the total size and the resident one, in pages
	snprintf(text, sizeof text, "/proc/%d/statm", pid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	ssize_t size = read(fd, text, sizeof text - 1);
	close(fd);
	text[size > 0 ? size : 0] = '\0';
	return strtoull(text + strcspn(text, " "), NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void tracks_check_memory(struct tracks *tracks, pid_t pid)
{
	if (tracks->look.time - tracks->last_memory_check < SECONDS_BETWEEN_MEMORY_CHECKS)
		return;
	tracks->last_memory_check = tracks->look.time;
	uint64_t bytes = read_resident_bytes(pid);
	if (bytes && (!tracks->memory.count || tracks->memory.items[tracks->memory.count - 1].resident_bytes != bytes))
		list_push(&tracks->memory, ((struct memory_reading){ .time = clock_now(), .resident_bytes = bytes }));
}

struct timeline tracks_make_timeline(const struct tracks *tracks, const struct thread_track *track,
				     const struct profile *profile, double start)
{
	return timeline_flatten(&(struct timeline_layers){ &track->samples.timeline, &track->drops, &tracks->gaps,
							   &track->surveys.timeline, &track->seen_waits, profile->mode,
							   profile->rate, start, start + profile->stats.seconds });
}

void tracks_copy_memory(const struct tracks *tracks, struct profile *profile, size_t process, double start,
			bool has_ended)
{
	double latest = tracks->look.time;
	EACH(reading, &tracks->memory) {
		list_push(&profile->memory, ((struct memory_reading){ process, fmax(reading->time - start, 0),
								      reading->resident_bytes }));
		latest = fmax(latest, reading->time);
	}
	if (has_ended && tracks->memory.count)
		list_push(&profile->memory,
			  ((struct memory_reading){ process, .time = latest + half_period(tracks) - start }));
}

size_t tracks_profile_size(const struct tracks *tracks)
{
	// A list that grows has up to twice the room that it needs.
	return tracks->most_entries * sizeof(struct timeline_entry) +
	       2 * tracks->memory.count * sizeof(struct memory_reading);
}

void thread_track_free(struct thread_track *track)
{
	list_free(&track->samples.timeline);
	list_free(&track->surveys.timeline);
	list_free(&track->seen_waits);
	list_free(&track->drops);
}

struct tracks tracks_free(struct tracks *tracks)
{
	list_free(&tracks->gaps);
	list_free(&tracks->memory);
	return (struct tracks){ tracks->rate, .is_on_clock = tracks->is_on_clock };
}
