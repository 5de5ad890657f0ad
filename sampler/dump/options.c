#include "dump/options.h"

#include "common/arguments.h"
#include "common/colours.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
	"Usage: pstack-mixed [OPTION]... PID...\n"
	"  or:  pstack-mixed [OPTION]... --match REGEX | --all-python\n"
	"  or:  pstack-mixed [OPTION]... --core FILE [--exe FILE] [--sysroot DIR]\n"
	"  or:  pstack-mixed [OPTION]... --from FILE...\n"
	"Print each thread's stack, innermost frame first, with Python and native frames in their true order.\n"
	"It says what each thread waits for, and reports deadlocks first. The process needs no preparation,\n"
	"and runs on.\n"
	"\n"
	"Choose processes and threads:\n"
	"      --match REGEX  show the processes whose command line matches, as in pgrep -f; may be repeated\n"
	"      --all-python   show every process that runs Python; with --match, those of them that match\n"
	"      --subprocesses also show the descendants of each process\n"
	"      --thread TID   show only this thread\n"
	"\n"
	"Read a file instead:\n"
	"      --core FILE    read a core file, plain or compressed, instead of a process\n"
	"      --exe FILE     the core's program, if it is no longer where it was\n"
	"      --sysroot DIR  look for the core's program and libraries under this directory\n"
	"      --from FILE... read dumps that --json saved, instead of a process; - is standard input\n"
	"\n"
	"See more:\n"
	"      --locals[=NAME,...]\n"
	"                     show arguments and local variables, or only these; they may hold secrets\n"
	"      --max-string N show N characters of each string in a value\n"
	"      --tasks        also show suspended asyncio tasks and parked greenlets\n"
	"      --source       add the source line to each frame\n"
	"      --kernel-frames\n"
	"                     also show the kernel's frames; needs the kernel's copy\n"
	"      --all-frames   also show the interpreter's plumbing, libffi and start-up frames\n"
	"\n"
	"See less:\n"
	"      --python-only  show only Python frames, and do no native unwinding\n"
	"      --hide REGEX   leave out frames whose function, file or module matches; may be repeated\n"
	"      --redact       hide what looks like a password, token or cookie; a best effort\n"
	"\n"
	"Choose the output:\n"
	"      --json         print one JSON object for each process, one a line\n"
	"  -i, --interactive  browse a snapshot in a shell; commands can also be piped in\n"
	"      --merge        group processes or ranks that are at the same place, the rarest first\n"
	"      --color=WHEN   auto (the default), always or never\n"
	"      --full-paths   do not shorten paths\n"
	"      --raw-names    show symbols, files and lines as they are, and fold no frames together\n"
	"      --no-group     do not group identical threads or a JVM's idle ones, or fold recursion\n"
	"\n"
	"Choose how threads are read:\n"
	"      --capture WAY  how to read a running thread. kernel: a BPF program copies it; ptrace: it is\n"
	"                     stopped, where that is safe; auto (the default): kernel, if we may\n"
	"      --no-cache     have libunwind step every frame; slow, and meant for checking a result\n"
	"\n"
	"Get help, or report a bug:\n"
	"      --debug        log what is found, chosen and doubted on standard error, for a bug report\n"
	"  -h, --help         show this help\n"
	"      --version      show the version\n"
	"\n"
	"Examples:\n"
	"  pstack-mixed 4121\n"
	"  pstack-mixed --core /var/lib/systemd/coredump/core.python3.*.zst\n"
	"  srun pstack-mixed --json --match train.py | pstack-mixed --from - --merge\n"
	"  pstack-mixed --json 4121 | jq '.threads[] | select(.gil == \"held\")'\n"
	"\n"
	"Exit status: 0 if stacks were printed, 1 if a process or a file could not be read, 2 for bad usage.\n";

static bool wants_colour(const char *when)
{
	const char *terminal = getenv("TERM");
	if (strcasecmp(when, "auto") == 0)
		return isatty(STDOUT_FILENO) && !colour_is_refused() && terminal && strcmp(terminal, "dumb") != 0;
	if (strcasecmp(when, "always") != 0 && strcasecmp(when, "never") != 0)
		cli_usage_error("--color takes auto, always or never, not '%s'", when);
	return strcasecmp(when, "always") == 0;
}

// An argument of digits alone is an id, whatever files there are.
static pid_t parse_pid(const struct options *options, const char *text)
{
	struct stat status;
	if (!text[strspn(text, " 0123456789")] || stat(text, &status) != 0 || S_ISDIR(status.st_mode))
		return arguments_parse_id(text, "process");
	if (options->core)
		cli_usage_error("unexpected file '%s': one core is read at a time, and --exe names its program", text);
	cli_usage_error(
		"'%s' is a file, not a process id: a core is read with --core FILE, and a saved dump with --from FILE",
		text);
}

// `live_option` is one that was given and needs a process, or NULL.
static void check_saved(const struct options *options, const char *live_option)
{
	if (options->core || options->shared.pids.count)
		cli_usage_error("--from takes the place of %s", options->core ? "--core" : "a process id");
	if (live_option)
		cli_usage_error("--%s goes with a process, not with --from", live_option);
}

static void check(const struct options *options)
{
	bool has_several = options->shared.pids.count > 1 || options->shared.subprocesses;
	if (options->values.max_string && !(options->wants & MF_WANT_LOCALS) && !options->interactive &&
	    !options->shared.sources.count)
		cli_usage_error("--max-string goes with --locals");
	if (options->core && (shared_options_name_processes(&options->shared) || options->shared.subprocesses))
		cli_usage_error("--core takes the place of a process id, and one core is read at a time");
	if (options->core && (options->shared.capture != CAPTURE_AUTO || options->shared.flags & MF_KERNEL_FRAMES))
		cli_usage_error("--capture and --kernel-frames go with a running process, not with --core");
	if (!options->core && (options->executable || options->sysroot))
		cli_usage_error("--exe and --sysroot go with --core");
	if (!options->core && !options->shared.sources.count && !shared_options_name_processes(&options->shared))
		cli_usage_error("no process id given");
	if (has_several && (options->tid || options->interactive))
		cli_usage_error("%s goes with one process only", options->tid ? "--thread" : "--interactive");
	if (options->interactive && (options->json || options->shared.merges))
		cli_usage_error("--interactive and %s exclude each other", options->json ? "--json" : "--merge");
}

struct options options_parse(int argc, char **argv)
{
	enum {
		JSON = OPTION_FIRST_OWN,
		THREAD,
		NO_GROUP,
		CORE,
		EXE,
		SYSROOT,
		LOCALS,
		MAX_STRING,
		REDACT,
		TASKS,
		SOURCE,
		FULL_PATHS,
		COLOUR,
	};
	static const struct option known[] = {
		SHARED_OPTIONS,
		{ "json", no_argument, NULL, JSON },
		{ "thread", required_argument, NULL, THREAD },
		{ "no-group", no_argument, NULL, NO_GROUP },
		{ "core", required_argument, NULL, CORE },
		{ "exe", required_argument, NULL, EXE },
		{ "sysroot", required_argument, NULL, SYSROOT },
		{ "interactive", no_argument, NULL, 'i' },
		{ "locals", optional_argument, NULL, LOCALS },
		{ "max-string", required_argument, NULL, MAX_STRING },
		{ "redact", no_argument, NULL, REDACT },
		{ "tasks", no_argument, NULL, TASKS },
		{ "source", no_argument, NULL, SOURCE },
		{ "full-paths", no_argument, NULL, FULL_PATHS },
		{ "color", optional_argument, NULL, COLOUR },
		// Scripts may abbreviate so, although a later option begins alike.
		{ "f", no_argument, NULL, FULL_PATHS },
		{ 0 },
	};
	struct options options = { .shared = SHARED_OPTIONS_DEFAULT, .coloured = wants_colour("auto") };
	const char *live_option = NULL;
	for (int option; (option = getopt_long(argc, argv, ":hi", known, NULL)) != -1;) {
		if (shared_option_needs_process(option))
			live_option = shared_options_name(known, option);
		switch (option) {
		case JSON:
			options.json = true;
			break;
		case THREAD:
			options.tid = arguments_parse_id(optarg, "thread");
			break;
		case NO_GROUP:
			options.no_group = true;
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
		case 'i':
			options.interactive = true;
			break;
		case LOCALS:
			options.wants |= MF_WANT_LOCALS | MF_WANT_TASK_LOCALS;
			if (optarg)
				value_options_add_names(&options.values, optarg);
			break;
		case MAX_STRING:
			value_options_set_max_string(&options.values, optarg);
			break;
		case REDACT:
			options.values.redacts = true;
			break;
		case TASKS:
			options.wants |= MF_WANT_TASKS;
			break;
		case SOURCE:
			options.source = true;
			break;
		case FULL_PATHS:
			options.full_paths = true;
			break;
		case COLOUR:
			options.coloured = wants_colour(optarg ? optarg : "always");
			break;
		default:
			shared_options_take(&options.shared, option, argc, argv, help);
		}
	}
	for (int i = optind; i < argc; i++)
		list_push(&options.shared.pids, parse_pid(&options, argv[i]));
	if (options.shared.sources.count)
		check_saved(&options, live_option);
	check(&options);
	shared_options_settle(&options.shared);
	// A saved dump says which of its frames are folded.
	options.view =
		shared_options_make_view(&options.shared, options.shared.sources.count ? 0 : options.shared.flags);
	return options;
}

void options_free(struct options *options)
{
	shared_options_free(&options->shared);
	value_options_free(&options->values);
	mf_view_free(options->view);
}
