// cli.h: messages to the user.
#pragma once

#include "common/alloc.h"
#include "mixedframes.h"

#include <stdio.h>
#include <sys/param.h>

enum { EXIT_USAGE = 2 };

#define PERCENT 100.0
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// The program's name, which starts every message.
void cli_set_name(const char *name);
const char *cli_name(void);
// Prints one line on stderr, from any thread. Control characters in the arguments are escaped.
PRINTF_LIKE void cli_say(const char *format, ...);
// Rewrites the last line of the terminal, until the next message or cli_clear_status.
PRINTF_LIKE void cli_show_status(const char *format, ...);
void cli_clear_status(void);
// Messages are held back while the live view has the screen. Releasing prints the held messages.
void cli_hold_messages(void);
void cli_release_messages(void);
PRINTF_LIKE _Noreturn void cli_usage_error(const char *format, ...);
// Prints the error's message, and frees the error.
void cli_report(struct mf_error *error);
void cli_report_notices(struct mf_process *process);
// For --debug: has the handle's log printed as messages from now on.
void cli_print_log(struct mf_process *process);

// Flushes and checks `stream`. Prints a message on failure, except for a closed pipe, which the user knows about.
bool cli_flush(FILE *stream, const char *name);
// As cli_flush for standard output, but a failure ends the program with status 1.
void cli_flush_output_or_exit(void);
