#include "record/command.h"

#include "common/cli.h"
#include "common/clock.h"
#include "common/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

#define SECONDS_TO_SUSPEND 2.0 // a full-screen program tidies up first
#define SECONDS_BETWEEN_LOOKS 0.1
#define SECONDS_BETWEEN_KEEN_LOOKS 0.005

static void leave_terminal(int captured)
{
	// A pipe that nobody can write to is like /dev/null, which a bare container lacks. The exec closes both ends.
	int nothing[2] = { -1, -1 };
	if (pipe2(nothing, O_CLOEXEC) != 0)
		close(STDIN_FILENO);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(fd == STDIN_FILENO ? nothing[0] : captured, fd);
}

static _Noreturn void become(const struct command *command, char *const *words, int failures)
{
	if (command->captured >= 0)
		leave_terminal(command->captured);
	setup_undo();
	execvp(words[0], words);
	int reason = errno;
	_exit(write(failures, &reason, sizeof reason) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
}

static int open_capture(void)
{
	FILE *file = tmpfile();
	int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
	if (file)
		fclose(file);
	return fd;
}

static int cannot_run(const char *name, int reason)
{
	cli_say("cannot run %s: %s", name, strerror(reason));
	return reason == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int command_start(struct command *command, char *const *words, unsigned flags)
{
	*command = (struct command){ .captured = -1 };
	if (flags & COMMAND_OFF_TERMINAL && (command->captured = open_capture()) < 0) {
		cli_say("cannot make a temporary file for the command's output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	if (flags & COMMAND_ADOPTS_ORPHANS)
		prctl(PR_SET_CHILD_SUBREAPER, 1UL);
	int failures[2];
	if (pipe2(failures, O_CLOEXEC) != 0)
		return cannot_run(words[0], errno);
	command->pid = fork();
	if (command->pid == 0)
		become(command, words, failures[1]);
	int reason = errno;
	close(failures[1]);
	bool failed = command->pid < 0 || read(failures[0], &reason, sizeof reason) > 0;
	close(failures[0]);
	if (failed && command->pid > 0)
		waitpid(command->pid, NULL, 0);
	return failed ? cannot_run(words[0], reason) : 0;
}

// The terminal signals the whole group, except that a hangup goes to the session's leader alone.
static bool reached_only_us(const struct command *command, const struct signalfd_siginfo *signal)
{
	if (signal->ssi_code == SI_KERNEL)
		return (signal->ssi_signo == SIGHUP && getsid(0) == getpid()) || signal->ssi_signo == SIGALRM;
	return (pid_t)signal->ssi_pid != command->pid && signal->ssi_signo != SIGCONT;
}

void command_pass_on(struct command *command, const struct signalfd_siginfo *signal)
{
	int number = (int)signal->ssi_signo;
	if (!command->has_ended && reached_only_us(command, signal))
		kill(command->pid, number);
	if (events_is_suspending(number)) {
		command->suspended_by = number;
		command->suspension_expires = clock_now() + SECONDS_TO_SUSPEND;
	}
}

void command_collect(struct command *command)
{
	int status;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid == command->pid && (WIFEXITED(status) || WIFSIGNALED(status))) {
			command->has_ended = true;
			command->status = status;
		}
	}
}

double command_patience(const struct command *command)
{
	return command->suspended_by ? SECONDS_BETWEEN_KEEN_LOOKS : SECONDS_BETWEEN_LOOKS;
}

bool command_is_suspended(struct command *command)
{
	siginfo_t event = { 0 };
	if (command->suspended_by && clock_now() > command->suspension_expires)
		command->suspended_by = 0;
	return command->suspended_by && waitid(P_PID, (id_t)command->pid, &event, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
	       event.si_pid;
}

void command_follow_suspension(struct command *command)
{
	events_obey(command->suspended_by);
	command->suspended_by = 0;
	siginfo_t event = { 0 };
	// A shell continues the whole group; `kill` does not.
	if (waitid(P_PID, (id_t)command->pid, &event, WCONTINUED | WNOHANG) == 0 && !event.si_pid)
		kill(command->pid, SIGCONT);
}

void command_relay_output(struct command *command)
{
	char buffer[BUFSIZ];
	for (ssize_t size; command->captured >= 0 &&
			   (size = pread(command->captured, buffer, sizeof buffer, command->relayed)) > 0;) {
		fwrite(buffer, 1, (size_t)size, stdout);
		command->relayed += size;
	}
	fflush(stdout);
}

void command_await(struct command *command, const struct events *events)
{
	for (command_collect(command); !command->has_ended; command_collect(command)) {
		command_relay_output(command);
		events_wait(events, command_patience(command));
		for (struct signalfd_siginfo signal; events_next_signal(events, &signal);)
			command_pass_on(command, &signal);
		if (command_is_suspended(command))
			command_follow_suspension(command);
	}
	command_relay_output(command);
}

int command_exit_status(const struct command *command)
{
	if (!WIFSIGNALED(command->status))
		return WEXITSTATUS(command->status);
	int number = WTERMSIG(command->status);
	prctl(PR_SET_DUMPABLE, 0UL); // our core file would overwrite the command's
	signal(number, SIG_DFL);
	events_obey(number);
	return EXIT_SIGNAL_BASE + number;
}

bool command_has_left_others(struct command *command)
{
	siginfo_t event;
	command_collect(command);
	return command->has_ended && waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT) == 0;
}
