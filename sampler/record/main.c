// poorman-sample: profiles a running process, or a command from its start.
#include "common/setup.h"
#include "record/results.h"
#include "record/session.h"
#include "record/top_source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool attach(struct session *session)
{
	struct mf_process *process;
	struct mf_error *error = subjects_open(&session->recording.subjects, session->options->pid, &process);
	if (error) {
		cli_report(error);
		return false;
	}
	subjects_add(&session->recording.subjects, mf_process_pid(process), process);
	return true;
}

static void attach_to_command(struct session *session)
{
	struct mf_process *process = NULL;
	struct mf_error *error = subjects_open(&session->recording.subjects, session->command->pid, &process);
	if (error && mf_error_kind(error) != MF_GONE) {
		cli_say("%s", mf_error_message(error));
		session->recording.subjects.failed = true;
	}
	mf_error_free(error);
	struct subject *subject = subjects_add(&session->recording.subjects, session->command->pid, process);
	subject_set_command(subject, (const char *const *)session->options->command);
}

static void watch(struct session *session)
{
	pid_t pid = session->recording.subjects.all.items[0]->info.pid;
	if (session->options->subprocesses)
		subjects_follow(&session->recording.subjects, session->command ? getpid() : pid);
	if (session->command || !session->options->subprocesses)
		events_watch_process(&session->events, pid);
	subjects_report_notices(&session->recording.subjects);
	if (session->top) {
		session->events.input = STDIN_FILENO;
		top_start(session->top);
	}
	session_record(session);
	session->events.input = -1;
	top_destroy(session->top);
	session->top = NULL;
	if (session->command)
		command_relay_output(session->command);
	if (session->end == SESSION_TARGET_ENDED && !session->command)
		cli_say("process %d has ended", pid);
	else if (session->end == SESSION_TARGET_ENDED && session->options->subprocesses &&
		 command_has_left_others(session->command))
		cli_say("the recording has ended with the command, but some of its descendants run on");
}

// Signals stay blocked during naming, so that an impatient second Ctrl-C does not cost the profile. Writing to a pipe
// can block for ever, so signals are released for writing, unless a running command needs them passed on.
static void release_signals(struct session *session)
{
	if (session->command)
		command_collect(session->command);
	if (!session->command || session->command->has_ended)
		events_close(&session->events);
}

static int launch(struct session *session)
{
	const struct options *options = session->options;
	int failure = command_start(session->command, options->command,
				    (options->subprocesses ? COMMAND_ADOPTS_ORPHANS : 0) |
					    (options->top ? COMMAND_OFF_TERMINAL : 0));
	if (!failure)
		attach_to_command(session);
	return failure;
}

static int run(struct session *session)
{
	const struct options *options = session->options;
	struct results results = { 0 };
	if ((!options->command && !attach(session)) || !results_check(&results, options) ||
	    (options->top && !(session->top = top_create(top_source_of(&session->recording)))))
		return EXIT_FAILURE;
	struct mf_copier *copier;
	bool has_way = capture_open(options->capture, options->mode == MF_MODE_CPU ? options->rate : 0, &copier);
	subjects_use_copier(&session->recording.subjects, copier);
	if (!has_way)
		return EXIT_FAILURE;
	if (!events_open(&session->events, options->command != NULL)) {
		cli_say("cannot watch for signals: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	int failure = session->command ? launch(session) : 0;
	if (failure)
		return failure;
	watch(session);
	bool succeeded = results_prepare(&results, &session->recording) && session->end != SESSION_FAILED;
	release_signals(session);
	succeeded &= results_write(&results, &session->recording);
	if (session->command) {
		command_await(session->command, &session->events);
		failure = command_exit_status(session->command);
	}
	return failure ? failure : succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	static struct options options;
	static struct session session;
	static struct command command;
	setup_process("poorman-sample");
	options = options_parse(argc, argv);
	session.options = &options;
	session.command = options.command ? &command : NULL;
	recording_init(&session.recording, &options);
	int status = run(&session);
	top_destroy(session.top);
	recording_free(&session.recording);
	return status;
}
