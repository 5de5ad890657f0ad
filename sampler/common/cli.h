// cli.h: messages to the user, and the clock.
#pragma once

#include "common/alloc.h"
#include "mixedframes.h"

#include <stdio.h>

enum { EXIT_USAGE = 2 };

#define PERCENT 100.0
#define NS_PER_SECOND 1e9
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// It starts every message.
void cli_set_name(const char *name);
const char *cli_name(void);
// One line on stderr. What the arguments hold is escaped.
PRINTF_LIKE void cli_say(const char *format, ...);
// Rewrites the last line of the terminal, until the next message or cli_clear_status.
PRINTF_LIKE void cli_show_status(const char *format, ...);
void cli_clear_status(void);
// While something else has the screen, messages are kept. Releasing prints them.
void cli_hold_messages(void);
void cli_release_messages(void);
PRINTF_LIKE _Noreturn void cli_usage_error(const char *format, ...);
// Says and frees the error.
void cli_report(struct mf_error *error);
void cli_report_notices(struct mf_process *process);

// Flushes and checks `stream`. A closed pipe is no news to whoever closed it, so that says nothing.
bool cli_flush(FILE *stream, const char *name);

// In seconds, from an arbitrary start.
double cli_now(void);
