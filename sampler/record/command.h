// command.h: a command that we run. The command stays in our process group, so that the terminal and the shell treat
// the command as if we were not there.
#pragma once

#include "record/events.h"

#include <sys/types.h>

struct command {
	pid_t pid;
	bool has_ended;
	int status;	  // from waitpid
	int suspended_by; // a suspending signal, which we obey once the command has obeyed; or 0
	double suspension_expires;
	int captured; // a temporary file with the command's output, or -1
	off_t relayed;
};

enum command_flag {
	COMMAND_ADOPTS_ORPHANS = 1 << 0, // so that the command's descendants remain our descendants
	COMMAND_OFF_TERMINAL = 1 << 1,	 // output for the terminal is kept for later, and no keys are read
};

// Returns once the command has called exec. Gives 0, or says what went wrong and gives the status that a shell would.
int command_start(struct command *command, char *const *words, unsigned flags);
void command_pass_on(struct command *command, const struct signalfd_siginfo *signal);
// Collects children that have ended. No thread of a target may be stopped by us meanwhile.
void command_collect(struct command *command);
// Seconds until the command's state should be checked again, if no event comes.
double command_patience(const struct command *command);
// True if the user has suspended the command. We must then suspend ourselves, or the shell would not notice.
bool command_is_suspended(struct command *command);
void command_follow_suspension(struct command *command);
// Prints the output that was captured since the last call, if any.
void command_relay_output(struct command *command);
void command_await(struct command *command, const struct events *events);
// The command's exit status. If a signal killed the command, we die of the same signal instead of returning.
int command_exit_status(const struct command *command);
// Whether the command has ended while orphans that we adopted run on.
bool command_has_left_others(struct command *command);
