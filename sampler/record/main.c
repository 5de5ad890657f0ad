// poorman-sample: profiles a running process, or a command from its start; or shows saved profiles.
#include "common/choice.h"
#include "common/setup.h"
#include "record/command_line.h"
#include "record/replay.h"
#include "record/session.h"
#include "record/top_source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// A process can be named twice, also by the id of one of its threads.
static bool is_attached(const struct subjects *subjects, pid_t pid)
{
	EACH(subject, &subjects->all)
		if ((*subject)->info.pid == pid)
			return true;
	return false;
}

static struct mf_error *attach_to(struct subjects *subjects, pid_t pid)
{
	struct mf_process *process;
	struct mf_error *error = subjects_open(subjects, pid, &process);
	if (error)
		return error;
	if (is_attached(subjects, mf_process_pid(process)))
		mf_process_close(process);
	else
		subjects_add(subjects, mf_process_pid(process), process)->is_named = true;
	return NULL;
}

static bool attach_to_chosen(struct subjects *subjects, const struct shared_options *options)
{
	struct choice choice = choice_make(options);
	EACH(pid, &choice.pids) {
		struct mf_error *error = attach_to(subjects, *pid);
		if (error && !choice_excuses(&choice, error)) {
			cli_say("%s", mf_error_message(error));
			subjects->failed = true;
		}
		mf_error_free(error);
	}
	return choice_finish(&choice, subjects->all.count > 0);
}

static bool attach(struct session *session)
{
	struct subjects *subjects = &session->recording.subjects;
	EACH(pid, &session->options->shared.pids) {
		struct mf_error *error = attach_to(subjects, *pid);
		if (error) {
			cli_report(error);
			return false;
		}
	}
	return attach_to_chosen(subjects, &session->options->shared);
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
	subject->is_named = true;
	subject_set_command(subject, (const char *const *)session->options->command);
}

static void watch(struct session *session)
{
	pid_t pid = session->recording.subjects.all.items[0]->info.pid;
	size_t named = session->recording.subjects.all.count;
	for (size_t i = 0; session->options->shared.subprocesses && i < named; i++)
		subjects_follow(&session->recording.subjects,
				session->command ? getpid() : session->recording.subjects.all.items[i]->info.pid);
	if (session->command || (!session->options->shared.subprocesses && named == 1))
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
	session->recording.is_whole_run =
		session->command && session->end == SESSION_TARGET_ENDED && session->options->rotation <= 0;
	if (session->end == SESSION_TARGET_ENDED && named > 1)
		cli_say("all %zu processes have ended", named);
	else if (session->end == SESSION_TARGET_ENDED && !session->command)
		cli_say("process %d has ended", pid);
	else if (session->end == SESSION_TARGET_ENDED && session->options->shared.subprocesses &&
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
				    (options->shared.subprocesses ? COMMAND_ADOPTS_ORPHANS : 0) |
					    (options->top ? COMMAND_OFF_TERMINAL : 0));
	if (!failure)
		attach_to_command(session);
	return failure;
}

static int run(struct session *session)
{
	const struct options *options = session->options;
	struct results *results = &session->results;
	if ((!options->command && !attach(session)) || !results_check(results, options) ||
	    (options->top && !(session->top = top_create(top_source_of(&session->recording)))))
		return EXIT_FAILURE;
	struct mf_copier *copier;
	bool has_way = capture_open(options->shared.capture, options->mode == MF_MODE_CPU ? options->rate : 0, &copier);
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
	bool succeeded = results_prepare(results, &session->recording) && session->end != SESSION_FAILED;
	release_signals(session);
	succeeded &= results_write(results, &session->recording);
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
	options = command_line_parse(argc, argv);
	if (options.shared.sources.count)
		return replay(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	session.options = &options;
	session.command = options.command ? &command : NULL;
	recording_init(&session.recording, &options);
	int status = run(&session);
	top_destroy(session.top);
	results_free(&session.results);
	recording_free(&session.recording);
	return status;
}
