// shared_options.h: the options that both programs have, and their one parser.
#pragma once

#include "common/capture.h"
#include "common/matcher.h"

#include <getopt.h>
#include <limits.h>

struct shared_options {
	LIST(pid_t) pids;	    // each program has its own way to name them
	LIST(const char *) matches; // the values of --match
	struct matcher matcher;	    // the same, compiled
	LIST(const char *) sources; // the files of --from
	LIST(const char *) hidden;  // the values of --hide
	enum capture_choice capture;
	unsigned flags; // enum mf_flag
	bool all_python, subprocesses, merges, debug;
};

#define SHARED_OPTIONS_DEFAULT ((struct shared_options){ .flags = MF_READABLE_NAMES })

// What getopt_long gives for them.
enum {
	OPTION_MATCH = UCHAR_MAX + 1,
	OPTION_ALL_PYTHON,
	OPTION_SUBPROCESSES,
	OPTION_FROM,
	OPTION_MERGE,
	OPTION_ALL_FRAMES,
	OPTION_PYTHON_ONLY,
	OPTION_RAW_NAMES,
	OPTION_HIDE,
	OPTION_NO_CACHE,
	OPTION_CAPTURE,
	OPTION_KERNEL_FRAMES,
	OPTION_DEBUG,
	OPTION_HELP,
	OPTION_VERSION,
	OPTION_FIRST_OWN, // a program numbers its own from here
};

// For a program's table. Scripts may abbreviate as the last five do, although later options begin alike.
// clang-format off
#define SHARED_OPTIONS \
	{ "match", required_argument, NULL, OPTION_MATCH }, \
	{ "all-python", no_argument, NULL, OPTION_ALL_PYTHON }, \
	{ "subprocesses", no_argument, NULL, OPTION_SUBPROCESSES }, \
	{ "from", required_argument, NULL, OPTION_FROM }, \
	{ "merge", no_argument, NULL, OPTION_MERGE }, \
	{ "all-frames", no_argument, NULL, OPTION_ALL_FRAMES }, \
	{ "python-only", no_argument, NULL, OPTION_PYTHON_ONLY }, \
	{ "raw-names", no_argument, NULL, OPTION_RAW_NAMES }, \
	{ "hide", required_argument, NULL, OPTION_HIDE }, \
	{ "no-cache", no_argument, NULL, OPTION_NO_CACHE }, \
	{ "capture", required_argument, NULL, OPTION_CAPTURE }, \
	{ "kernel-frames", no_argument, NULL, OPTION_KERNEL_FRAMES }, \
	{ "debug", no_argument, NULL, OPTION_DEBUG }, \
	{ "help", no_argument, NULL, OPTION_HELP }, \
	{ "version", no_argument, NULL, OPTION_VERSION }, \
	{ "h", no_argument, NULL, OPTION_HELP }, \
	{ "a", no_argument, NULL, OPTION_ALL_FRAMES }, \
	{ "al", no_argument, NULL, OPTION_ALL_FRAMES }, \
	{ "all", no_argument, NULL, OPTION_ALL_FRAMES }, \
	{ "all-", no_argument, NULL, OPTION_ALL_FRAMES }
// clang-format on

// For a result of getopt_long that is none of the program's own. Ends the program after help, or on bad usage.
void shared_options_take(struct shared_options *options, int option, int argc, char **argv, const char *help);
// The name of an option in a program's table.
const char *shared_options_name(const struct option *known, int option);
// Whether the option changes how a process is read, and so means nothing for saved output.
bool shared_option_needs_process(int option);
// Whether --match or --all-python is given.
bool shared_options_choose_processes(const struct shared_options *options);
// Whether processes are named by their ids, or chosen by --match or --all-python.
bool shared_options_name_processes(const struct shared_options *options);
// After the last option: fits the choices to each other and to this build, or ends with a usage error.
void shared_options_settle(struct shared_options *options);
// `flags` are as for mf_view_create. Ends with a usage error for a bad expression of --hide.
struct mf_view *shared_options_make_view(const struct shared_options *options, unsigned flags);
void shared_options_free(struct shared_options *options);
