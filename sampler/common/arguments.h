// arguments.h: what the two programs share in reading their command lines.
#pragma once

#include "common/cli.h"

// Ends with the usage error for getopt_long's result ':' or '?'.
_Noreturn void arguments_option_error(int result, char **argv);
_Noreturn void arguments_show_help(const char *text);
_Noreturn void arguments_show_version(void);

// `what` is "process" or "thread".
pid_t arguments_parse_id(const char *text, const char *what);
// Ends with a usage error if these mf_flag bits contradict each other.
void arguments_check_flags(unsigned flags);
// In a build without native frames, adds MF_PYTHON_ONLY and says so, or ends with a usage error if the flags need
// native frames.
unsigned arguments_fit_flags_to_build(unsigned flags);
// `hidden` are the values of --hide.
struct mf_view *arguments_make_view(unsigned flags, const char *const *hidden, size_t count);
