// shell.h: pstack-mixed -i. The shell browses a dump, so the process runs on while the user thinks.
#pragma once

#include "dump/stack_view.h"

// Runs commands until the input ends. dump_read must have succeeded.
void shell_run(struct dump *dump);

// The rest is for the files that implement commands.

struct shell {
	struct dump *dump;
	size_t thread;
	struct stack stack; // of the selected thread
	size_t frame;
	size_t next_listed; // the line at which `list` goes on; 0 to start at the frame's line
	bool has_ended;
};

struct shell_command {
	const char *name, *argument, *help;
	void (*run)(struct shell *shell, const char *argument);
};

// The last entry has a NULL name.
extern const struct shell_command shell_commands[];

void shell_select_thread(struct shell *shell, size_t thread);
// Shows the process and the selected thread.
void shell_greet(struct shell *shell);
// Runs poorman-sample, and waits until it exits.
void shell_sample(struct shell *shell, const char *argument);
