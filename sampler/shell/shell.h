// shell.h: pstack-mixed -i. It browses a dump, so the process runs on while the user thinks.
#pragma once

#include "dump/stack_view.h"

// Until the input ends. The dump must have been taken.
void shell_run(struct dump *dump);

// For the commands.

struct shell {
	struct dump *dump;
	size_t thread;
	struct stack stack; // that thread's
	size_t frame;
	size_t next_listed; // the line at which `list` goes on; 0 to start at the frame's
	bool has_ended;
};

struct shell_command {
	const char *name, *argument, *help;
	void (*run)(struct shell *shell, const char *argument);
};

// Ends in one without a name.
extern const struct shell_command shell_commands[];

void shell_select_thread(struct shell *shell, size_t thread);
// Shows the process and the selected thread.
void shell_greet(struct shell *shell);
// Runs poorman-sample, and waits for it.
void shell_sample(struct shell *shell, const char *seconds);
