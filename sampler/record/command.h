// command.h: a command that we run. It stays in our process group, so that the terminal and the shell treat it as if
// we were not there.
#pragma once

#include "record/events.h"

#include <sys/types.h>

struct command {
	pid_t pid;
	bool has_ended;
	int status;	  // as waitpid gives it
	int suspended_by; // a signal that we both got, and that we obey if it does
	double suspension_expires;
	int captured; // its output, or -1
	off_t relayed;
};

enum command_flag {
	COMMAND_ADOPTS_ORPHANS = 1 << 0, // so that its descendants remain ours
	COMMAND_OFF_TERMINAL = 1 << 1,	 // what it would write there is kept for later, and it gets no keys
};

// Returns once it has called exec. Gives 0, or says what went wrong and gives the status that a shell would.
int command_start(struct command *command, char *const *words, unsigned flags);
void command_pass_on(struct command *command, const struct signalfd_siginfo *signal);
// Collects children that have ended. No thread may be held.
void command_collect(struct command *command);
// How long until the next look at it is due, if no event comes.
double command_patience(const struct command *command);
// True if the user has suspended it. We must then follow, or the shell would not notice.
bool command_is_suspended(struct command *command);
void command_follow_suspension(struct command *command);
// Shows what it has written since the last time, if that is being kept.
void command_relay_output(struct command *command);
void command_await(struct command *command, const struct events *events);
// Its exit status. If a signal killed it, this does not return: we die of the same.
int command_exit_status(const struct command *command);
// Whether it has ended, and orphans that we adopted have not.
bool command_has_left_others(struct command *command);
