#include "record/session.h"

#include "common/clock.h"
#include "common/reserve.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#define SECONDS_BETWEEN_DISPLAYS 0.5
// How long a stop may last beyond the recording's duration.
#define GRACE_SECONDS 0.05
// A first sample that is cut short is tried again. Each try keeps what the last has learned.
#define FIRST_SAMPLE_TRIES 16
// With the copies that the kernel has made while the recording was being started.
#define SECONDS_TO_CATCH_UP 0.2
// Between harvests of the kernel's copies: often enough that little code is freed meanwhile.
#define SHORTEST_HARVEST_INTERVAL 0.01
#define LONGEST_HARVEST_INTERVAL 0.1
#define LARGEST_COPY (4 << 20) // bytes
#define LARGE_HARVEST (32 << 20)

static const char slow_sample[] = "a sample took longer than the time between ticks";
static const char slow_output[] = "the sampler was writing its output";
static const char slow_look[] = "a look at all tasks took longer than the time between ticks";
static const char no_cpu[] = "the sampler got no CPU";
static const char suspended[] = STATS_SUSPENDED;

static void finish(struct session *session, enum session_end end)
{
	if (session->end == SESSION_RUNNING)
		session->end = end;
}

static void count_missed(struct session *session, double time, uint64_t missed)
{
	double from = time - (double)(missed + 1) * session->ticker.period;
	const char *reason = session->delay ? session->delay : no_cpu;
	recording_count_missed(&session->recording, from, time, missed, reason);
	if (reason == slow_sample)
		EACH(subject, &session->recording.subjects.living)
			counter_blame_last_sample(&(*subject)->counter, missed);
}

// False if there is nothing to count.
static bool has_samples(struct session *session)
{
	const struct subjects *subjects = &session->recording.subjects;
	if (reserve_memory_has_run_out()) // some subjects have no sample
		return false;
	if (!subjects->living.count)
		finish(session, subjects->failed ? SESSION_FAILED : SESSION_TARGET_ENDED);
	session->is_on_clock = subjects_are_on_clock(subjects);
	return subjects->living.count > 0;
}

static void rewind_time(struct session *session, double time)
{
	ticker_rewind(&session->ticker, time);
	recording_set_origin(&session->recording, session->ticker.start);
}

// The first sample meets every thread, and every library on their stacks. The time that this takes is not recorded.
static void discount_first_sample(struct session *session, double time)
{
	if (!session->first_sample_tries)
		return;
	mf_debug_cache_wait(session->recording.subjects.debug_cache);
	rewind_time(session, time);
}

// Throws the samples away, and sets the time to 0 as of the harvest's start. False unless every subject is on the
// clock.
static bool harvest_in_vain(struct session *session, struct mf_tracer *tracer)
{
	rewind_time(session, 0);
	subjects_sample(&session->recording.subjects, tracer, session->options->mode);
	return has_samples(session) && session->is_on_clock;
}

// The first harvest starts each process's clock in turn, so what the clocks give meanwhile would favour the first ones.
// The recording starts with a quick harvest, and ends with another like it. If we cannot keep up, there is none.
static void start_clocks(struct session *session, struct mf_tracer *tracer)
{
	if (!harvest_in_vain(session, tracer)) {
		rewind_time(session, 0);
		return;
	}
	session->first_sample_tries = 0;
	mf_debug_cache_wait(session->recording.subjects.debug_cache);
	double deadline = clock_now() + SECONDS_TO_CATCH_UP;
	for (bool is_behind = true; is_behind;)
		is_behind = harvest_in_vain(session, tracer) &&
			    ticker_time(&session->ticker) >= SHORTEST_HARVEST_INTERVAL && clock_now() < deadline;
}

static void harvest(struct session *session, struct mf_tracer *tracer, double time)
{
	session->last_harvest = time;
	if (session->first_sample_tries) {
		start_clocks(session, tracer);
		return;
	}
	subjects_sample(&session->recording.subjects, tracer, session->options->mode);
	if (has_samples(session))
		recording_count_samples(&session->recording, time,
					time > session->ticker.next_moment ? ticker_consume(&session->ticker, time) :
									     0);
}

static double next_sample(const struct session *session)
{
	double interval = fmin(fmax(session->ticker.period, SHORTEST_HARVEST_INTERVAL), LONGEST_HARVEST_INTERVAL);
	return session->is_on_clock ? session->last_harvest + interval : session->ticker.next_moment;
}

static void tick(struct session *session, struct mf_tracer *tracer, double time)
{
	double duration = session->options->duration;
	if (isfinite(duration))
		mf_tracer_limit(tracer, (uint64_t)((duration + GRACE_SECONDS - time) * NS_PER_SECOND));
	double kernel_wait =
		(double)subjects_sample(&session->recording.subjects, tracer, session->options->mode) / NS_PER_SECOND;
	session->delay = slow_sample;
	if (!has_samples(session))
		return;
	// A sample that the time limit cut short would favour the first threads, so its tick counts as missed.
	bool was_cut_short = ticker_time(&session->ticker) >= duration + GRACE_SECONDS && !(kernel_wait > 0);
	discount_first_sample(session, time + kernel_wait);
	session->first_sample_tries =
		was_cut_short && session->first_sample_tries ? session->first_sample_tries - 1 : 0;
	if (!was_cut_short)
		recording_count_samples(
			&session->recording, time,
			ticker_consume(&session->ticker, kernel_wait > 0 ? fmin(time + kernel_wait, duration) : 0));
	else if (!session->first_sample_tries)
		count_missed(session, time, ticker_consume(&session->ticker, 0));
}

// Like the first sample, the first look has much to learn, and that time is not recorded.
static void look_at_tasks(struct session *session, double time)
{
	bool is_first = !session->task_looks.has_begun;
	task_looks_take(&session->task_looks, &session->recording, time);
	if (is_first && !session->command)
		rewind_time(session, time);
	session->delay = slow_look;
}

static void schedule_rotation(struct session *session, double time)
{
	double length = session->options->rotation;
	session->next_rotation = length > 0 ? (floor(time / length) + 1) * length : INFINITY;
}

static void rotate(struct session *session, double time)
{
	if (!results_write_interval(&session->results, &session->recording))
		finish(session, SESSION_FAILED);
	recording_start_interval(&session->recording, time);
	if (session->top)
		top_start_over(session->top);
	schedule_rotation(session, time);
	session->delay = slow_output;
}

static bool has_progress_line(const struct session *session)
{
	return !session->command && isatty(STDERR_FILENO);
}

static void display(struct session *session, double time)
{
	const struct counts *counts = &session->recording.run.total;
	if (session->top)
		top_update(session->top);
	else if (tcgetpgrp(STDERR_FILENO) == getpgrp())
		cli_show_status("process %d: %.0f s, %" PRIu64 " samples, %" PRIu64
				" ticks missed; Ctrl-C ends the recording",
				session->recording.subjects.all.items[0]->info.pid, time, counts->samples,
				counts->troubles[TROUBLE_MISSED]);
	session->next_display = time + SECONDS_BETWEEN_DISPLAYS;
	session->delay = slow_output;
}

static void suspend(struct session *session, int signal)
{
	subjects_pause(&session->recording.subjects);
	session->is_on_clock = false;
	cli_clear_status();
	if (session->top)
		top_leave_screen(session->top);
	if (session->command)
		command_follow_suspension(session->command);
	else
		events_obey(signal);
	session->delay = suspended;
}

static void handle_signal(struct session *session, const struct signalfd_siginfo *signal)
{
	int number = (int)signal->ssi_signo;
	if (number == SIGCONT)
		session->delay = suspended;
	if (session->top && (number == SIGWINCH || number == SIGCONT))
		top_redraw(session->top);
	if (session->command)
		command_pass_on(session->command, signal);
	else if (events_is_suspending(number))
		suspend(session, number);
	else if (number != SIGWINCH && number != SIGCONT)
		finish(session, SESSION_INTERRUPTED);
}

static void await_events(struct session *session)
{
	double wake = fmin(fmin(fmin(next_sample(session), session->survey.pacer.next), session->options->duration),
			   fmin(fmin(session->next_rotation, session->next_display), session->task_looks.pacer.next));
	double seconds = wake - ticker_time(&session->ticker);
	if (seconds > 0)
		session->delay = NULL;
	struct command *command = session->command;
	unsigned events = events_wait(&session->events, command ? fmin(seconds, command_patience(command)) : seconds);
	for (struct signalfd_siginfo signal; events & EVENT_SIGNAL && events_next_signal(&session->events, &signal);)
		handle_signal(session, &signal);
	if (events & EVENT_INPUT_CLOSED || (events & EVENT_INPUT && !top_handle_keys(session->top)))
		finish(session, SESSION_INTERRUPTED);
	if (command && command_is_suspended(command))
		suspend(session, 0);
	if (command)
		command_collect(command);
	if (events & EVENT_PROCESS_ENDED || (command && command->has_ended))
		finish(session, SESSION_TARGET_ENDED);
}

static void do_what_is_due(struct session *session, struct mf_tracer *tracer)
{
	await_events(session);
	double time = fmin(ticker_time(&session->ticker), session->options->duration);
	recording_advance(&session->recording, time);
	bool ends_interval =
		session->end != SESSION_RUNNING || time >= fmin(session->options->duration, session->next_rotation);
	if (session->is_on_clock && (ends_interval || time >= next_sample(session)))
		harvest(session, tracer, time);
	uint64_t missed = session->is_on_clock ? 0 : ticker_skip_overdue(&session->ticker, time);
	if (missed)
		count_missed(session, time, missed);
	if (pacer_is_due(&session->survey.pacer, time, ends_interval))
		survey_take(&session->survey, &session->recording, time);
	if (pacer_is_due(&session->task_looks.pacer, time, ends_interval))
		look_at_tasks(session, time);
	if (time >= session->options->duration)
		finish(session, SESSION_TIME_UP);
	if (session->end != SESSION_RUNNING)
		return;

	if (time >= session->next_rotation) {
		rotate(session, time);
		return;
	}
	if (!session->is_on_clock && time >= session->ticker.next_moment)
		tick(session, tracer, time);
	if (time >= session->next_display && !reserve_memory_has_run_out())
		display(session, time);
}

static bool step(struct mf_tracer *tracer, void *arg)
{
	struct session *session = arg;
	do_what_is_due(session, tracer);
	if (session->end == SESSION_RUNNING && reserve_memory_has_run_out()) {
		session->recording.ran_out_of_memory = true;
		finish(session, SESSION_FAILED);
	}
	return session->end == SESSION_RUNNING;
}

// Or the copies of a deep stack would get fresh pages in each harvest, which costs more than to unwind them.
static void keep_memory_between_harvests(void)
{
	mallopt(M_MMAP_THRESHOLD, LARGEST_COPY);
	mallopt(M_TRIM_THRESHOLD, LARGE_HARVEST);
}

void session_record(struct session *session)
{
	reserve_set_aside();
	// A command is recorded from its start, and has nothing to be learned yet.
	session->first_sample_tries = session->command ? 0 : FIRST_SAMPLE_TRIES;
	subjects_add_newcomers(&session->recording.subjects);
	ticker_start(&session->ticker, session->options->rate);
	// The first harvest, at once, is what sets the kernel to work.
	session->is_on_clock = session->recording.subjects.copier && session->options->mode == MF_MODE_CPU &&
			       session->options->rate <= MF_MAX_CLOCK_RATE;
	session->last_harvest = -INFINITY;
	if (session->is_on_clock)
		keep_memory_between_harvests();
	schedule_rotation(session, 0);
	survey_start(&session->survey, session->options);
	recording_set_origin(&session->recording, session->ticker.start);
	task_looks_start(&session->task_looks, session->options);
	session->next_display = session->top || has_progress_line(session) ? 0 : INFINITY;
	struct mf_error *error = mf_trace(step, session);
	subjects_pause(&session->recording.subjects);
	cli_clear_status();
	if (error) {
		cli_report(error);
		finish(session, SESSION_FAILED);
	}
}
