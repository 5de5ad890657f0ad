// arguments.h: what the two programs share in reading their command lines.
#pragma once

#include "common/cli.h"

// Ends with the usage error for getopt_long's result ':' or '?'.
_Noreturn void arguments_option_error(int result, char **argv);
_Noreturn void arguments_show_help(const char *text);
_Noreturn void arguments_show_version(void);

// `what` is "process" or "thread".
pid_t arguments_parse_id(const char *text, const char *what);
