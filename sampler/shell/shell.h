// shell.h: pstack-mixed -i. The shell browses a dump, so the process runs on while the user thinks.
#pragma once

#include "dump/stack_view.h"

// Runs commands until the input ends. Each dump must have been read, and have a thread.
void shell_run(struct dump *dumps, size_t count);

// The rest is for the files that implement commands.

struct shell {
	struct dump *dumps;
	size_t dump_count;
	struct dump *dump; // the selected one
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

// Selects its first deadlocked thread, or else its first thread, and greets.
void shell_select_dump(struct shell *shell, struct dump *dump);
void shell_select_thread(struct shell *shell, size_t thread);
// Shows the process and the selected thread.
void shell_greet(struct shell *shell);
// An empty argument leaves `number` unchanged. False after a message.
bool shell_parse_number(const char *argument, size_t *number);
// " in " and the thread's innermost Python frame, or else its innermost frame of any kind.
void shell_print_whereabouts(const struct dump *dump, const struct mf_thread *thread);
void shell_list_processes(struct shell *shell, const char *argument);
void shell_choose_process(struct shell *shell, const char *argument);
// Runs poorman-sample, and waits until it exits.
void shell_sample(struct shell *shell, const char *argument);
