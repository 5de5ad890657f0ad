// pstack-mixed: prints the stacks of a running process.
#include "common/cli.h"
#include "dump/views.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>

static const char help[] =
	"Usage: pstack-mixed [OPTION]... PID...\n"
	"  or:  pstack-mixed [OPTION]... --core FILE [--exe FILE] [--sysroot DIR]\n"
	"Print each thread's stack, innermost frame first, with Python and native frames in their true order.\n"
	"The process needs no preparation, and runs on.\n"
	"\n"
	"      --json         print one JSON object for each process, one a line\n"
	"      --thread TID   show only this thread\n"
	"      --all-frames   also show the interpreter's plumbing, libffi and start-up frames\n"
	"      --python-only  show only Python frames, and do no native unwinding\n"
	"      --no-group     do not group identical threads or fold recursion\n"
	"      --no-cache     have libunwind step every frame; slow, and meant for checking a result\n"
	"      --core FILE    read a core file, plain or compressed, instead of a process\n"
	"      --exe FILE     the core's program, if it is no longer where it was\n"
	"      --sysroot DIR  look for the core's program and libraries under this directory\n"
	"  -h, --help         show this help\n"
	"      --version      show the version\n"
	"\n"
	"Examples:\n"
	"  pstack-mixed 4121\n"
	"  pstack-mixed --core /var/lib/systemd/coredump/core.python3.*.zst\n"
	"  pstack-mixed --json 4121 | jq '.threads[] | select(.gil == \"held\")'\n"
	"\n"
	"Exit status: 0 if stacks were printed, 1 if a process could not be inspected, 2 for bad usage.\n";

struct options {
	unsigned flags;
	pid_t tid;
	bool json, no_group;
	const char *core, *executable, *sysroot;
};

static struct options parse_options(int argc, char **argv)
{
	enum {
		JSON = UCHAR_MAX + 1,
		THREAD,
		ALL_FRAMES,
		PYTHON_ONLY,
		NO_GROUP,
		NO_CACHE,
		CORE,
		EXE,
		SYSROOT,
		HELP,
		VERSION
	};
	static const struct option known[] = {
		{ "json", no_argument, NULL, JSON },
		{ "thread", required_argument, NULL, THREAD },
		{ "all-frames", no_argument, NULL, ALL_FRAMES },
		{ "python-only", no_argument, NULL, PYTHON_ONLY },
		{ "no-group", no_argument, NULL, NO_GROUP },
		{ "no-cache", no_argument, NULL, NO_CACHE },
		{ "core", required_argument, NULL, CORE },
		{ "exe", required_argument, NULL, EXE },
		{ "sysroot", required_argument, NULL, SYSROOT },
		{ "help", no_argument, NULL, HELP },
		{ "version", no_argument, NULL, VERSION },
		{ 0 },
	};
	struct options options = { 0 };
	for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		switch (option) {
		case JSON:
			options.json = true;
			break;
		case THREAD:
			options.tid = cli_parse_id(optarg, "thread");
			break;
		case ALL_FRAMES:
			options.flags |= MF_ALL_FRAMES;
			break;
		case PYTHON_ONLY:
			options.flags |= MF_PYTHON_ONLY;
			break;
		case NO_GROUP:
			options.no_group = true;
			break;
		case NO_CACHE:
			options.flags |= MF_NO_CACHE;
			break;
		case CORE:
			options.core = optarg;
			break;
		case EXE:
			options.executable = optarg;
			break;
		case SYSROOT:
			options.sysroot = optarg;
			break;
		case 'h':
		case HELP:
			cli_show_help(help);
		case VERSION:
			cli_show_version();
		default:
			cli_option_error(option, argv);
		}
	}
	cli_check_flags(options.flags);
	if (options.core && optind < argc)
		cli_usage_error("--core takes the place of a process id, and one core is read at a time");
	if (!options.core && (options.executable || options.sysroot))
		cli_usage_error("--exe and --sysroot go with --core");
	if (!options.core && optind == argc)
		cli_usage_error("no process id given");
	if (options.tid && argc - optind > 1)
		cli_usage_error("--thread goes with one process only");
	for (int i = optind; i < argc; i++)
		cli_parse_id(argv[i], "process");
	return options;
}

static struct mf_error *dump_without_suspending(struct mf_process *process, pid_t tid, const struct mf_sample **ret)
{
	sigset_t suspending;
	sigset_t previous;
	sigemptyset(&suspending);
	cli_add_suspend_signals(&suspending);
	sigprocmask(SIG_BLOCK, &suspending, &previous);
	struct mf_error *error = mf_process_dump(process, tid, ret);
	sigprocmask(SIG_SETMASK, &previous, NULL);
	return error;
}

static bool show(struct mf_process *process, const struct options *options, bool follows_another)
{
	if (options->flags & MF_PYTHON_ONLY && !mf_process_runtime(process, 0)) {
		cli_report_notices(process);
		cli_say("process %d runs no Python that we can read; leave out --python-only to see its native frames",
			mf_process_pid(process));
		return false;
	}
	const struct mf_sample *dump;
	struct mf_error *error = dump_without_suspending(process, options->tid, &dump);
	if (error) {
		cli_report(error);
		return false;
	}
	if (options->json) {
		view_json(stdout, process, dump);
	} else {
		fputs(follows_another ? "\n" : "", stdout);
		view_text(stdout, process, dump, !options->no_group);
	}
	if (!cli_flush(stdout, "standard output"))
		exit(EXIT_FAILURE);
	cli_report_notices(process);
	return true;
}

static bool show_core(const struct options *options)
{
	struct mf_process *process = NULL;
	struct mf_error *error =
		mf_process_open_core(options->core, options->executable, options->sysroot, options->flags, &process);
	if (error)
		cli_report(error);
	bool shown = !error && show(process, options, false);
	mf_process_close(process);
	return shown;
}

int main(int argc, char **argv)
{
	cli_init("pstack-mixed");
	struct options options = parse_options(argc, argv);
	if (options.core)
		return show_core(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	int shown = 0;
	for (int i = optind; i < argc; i++) {
		struct mf_process *process = NULL;
		struct mf_error *error = mf_process_open(cli_parse_id(argv[i], "process"), options.flags, &process);
		if (error)
			cli_report(error);
		else
			shown += show(process, &options, shown > 0);
		mf_process_close(process);
	}
	return shown == argc - optind ? EXIT_SUCCESS : EXIT_FAILURE;
}
