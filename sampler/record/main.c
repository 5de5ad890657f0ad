// poorman-sample: profiles a running process.
#include "common/cli.h"
#include "record/options.h"
#include "record/output.h"
#include "record/ticker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct session {
	struct options options;
	struct ticker ticker;
	struct profile profile;
	struct stats stats;
	struct mf_error *error;
	bool saw_python;
};

static bool tick(struct mf_tracer *tracer, void *arg)
{
	struct session *session = arg;
	if (!ticker_wait(&session->ticker, &session->stats))
		return false;
	const struct mf_sample *sample;
	session->error = mf_process_sample(session->profile.process, tracer, session->options.mode, &sample);
	if (session->error)
		return false;
	uint64_t ticks = 1 + ticker_take_within(&session->ticker, &session->stats, sample->kernel_wait_ns);
	profile_add(&session->profile, sample, ticks);
	stats_add(&session->stats, sample, ticks);
	session->saw_python |= mf_process_runtime(session->profile.process, 0) != NULL;
	return true;
}

// False if it was cut short by an error. What was recorded until then is still good.
static bool record(struct session *session)
{
	pid_t pid = mf_process_pid(session->profile.process);
	if (isatty(STDERR_FILENO))
		cli_say("sampling process %d at %g Hz; Ctrl-C ends it", pid, session->options.rate);
	struct mf_error *error = mf_trace(tick, session);
	if (!error)
		error = session->error;
	if (error && mf_error_kind(error) != MF_GONE) {
		cli_report(error);
		return false;
	}
	if (error || session->ticker.end == TICKER_TARGET_ENDED)
		cli_say("process %d has ended", pid);
	mf_error_free(error);
	return true;
}

static void explain_shortfalls(const struct session *session)
{
	enum { NOTABLE_SHARE = 20 }; // one in this many
	const struct stats *stats = &session->stats;
	const struct options *options = &session->options;
	bool needs_python = options->flags & MF_PYTHON_ONLY || options->mode == MF_MODE_GIL;
	if (needs_python && stats->ticks && !session->saw_python)
		cli_say("found no Python that we can read in process %d", mf_process_pid(session->profile.process));
	else if (!stats->samples && !stats->samples_dropped && stats->ticks && options->mode != MF_MODE_WALL)
		cli_say("no thread %s at any tick; --mode wall shows where they wait",
			options->mode == MF_MODE_CPU ? "was running" : "held the GIL");
	if (stats->ticks_missed * NOTABLE_SHARE > stats->ticks)
		cli_say("missed %" PRIu64 " of %" PRIu64 " ticks; try a lower rate", stats->ticks_missed, stats->ticks);
	if (stats->samples_dropped * NOTABLE_SHARE > stats->samples)
		cli_say("dropped %" PRIu64 " samples whose thread could not be read, and kept %" PRIu64,
			stats->samples_dropped, stats->samples);
}

static bool write_results(struct session *session, struct output *profile_output, struct output *stats_output)
{
	struct recording recording = {
		.stats = &session->stats,
		.rate = session->options.rate,
		.mode = options_mode_name(session->options.mode),
	};
	recording_name_stacks(&recording, &session->profile);
	// Naming can take a while, and an impatient second Ctrl-C must not cost the profile. But writing
	// to a pipe can block for ever, so that has to be interruptible.
	ticker_deinit(&session->ticker);

	bool written = true;
	if (stats_output) {
		FILE *stream = output_start(stats_output);
		if (stream)
			stats_write_json(stream, &session->stats);
		written = stream && output_finish(stats_output);
	}
	FILE *stream = output_start(profile_output);
	if (stream)
		session->options.format->write(stream, &recording);
	written &= stream && output_finish(profile_output);
	recording_free(&recording);
	return written;
}

static bool run(struct session *session)
{
	const struct options *options = &session->options;
	struct mf_process *process = session->profile.process;
	struct output profile_output;
	struct output stats_output;
	if (!output_check(&profile_output, options->output_path) ||
	    (options->stats_path && !output_check(&stats_output, options->stats_path)))
		return false;
	cli_report_notices(process);
	if (!ticker_init(&session->ticker, mf_process_pid(process), options->rate, options->duration)) {
		cli_say("cannot watch for signals: %s", strerror(errno));
		return false;
	}
	bool recorded = record(session);
	bool written = write_results(session, &profile_output, options->stats_path ? &stats_output : NULL);
	cli_report_notices(process);
	explain_shortfalls(session);
	return recorded && written;
}

int main(int argc, char **argv)
{
	cli_init("poorman-sample");
	struct session session = { .options = options_parse(argc, argv) };
	session.profile.by_thread = session.options.by_thread;
	struct mf_error *error = mf_process_open(session.options.pid, session.options.flags, &session.profile.process);
	if (error) {
		cli_report(error);
		return EXIT_FAILURE;
	}
	bool succeeded = run(&session);
	profile_free(&session.profile);
	mf_process_close(session.profile.process);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
