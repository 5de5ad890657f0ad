#include "record/command_line.h"

#include "common/arguments.h"
#include "common/cli.h"
#include "common/labels.h"
#include "record/destinations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_RATE 100
#define MIN_RATE 0.001
#define MAX_RATE 100000
#define MIN_DURATION 0.001
#define MIN_ROTATION 1
#define MAX_DURATION 1000000000
#define MAX_UNITS 5

static const char help[] =
	"Usage: poorman-sample [OPTION]... -p PID\n"
	"  or:  poorman-sample [OPTION]... --match REGEX | --all-python\n"
	"  or:  poorman-sample [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"  or:  poorman-sample [OPTION]... --from FILE...\n"
	"Profile a running process or a command, with Python and native frames in one stack.\n"
	"The process needs no preparation. Ctrl-C ends the recording and writes the profile.\n"
	"\n"
	"Choose processes:\n"
	"  -p, --pid PID           the process; may be repeated\n"
	"      --match REGEX       the processes whose command line matches now, as in pgrep -f; may be repeated\n"
	"      --all-python        every process that runs Python now; with --match, those of them that match\n"
	"      --subprocesses      their descendants too, each under a root frame\n"
	"\n"
	"Choose what to measure:\n"
	"  -d, --duration TIME     how long (default: until Ctrl-C or the end of the process)\n"
	"  -r, --rate HZ           ticks a second, such as 250 or 1k (default 100)\n"
	"      --mode MODE         cpu: running threads (the default); wall: all threads;\n"
	"                          gil: the thread that holds the GIL\n"
	"      --tasks             wall time of asyncio tasks and greenlets too, by await chain\n"
	"\n"
	"Choose the output:\n"
	"  -o, --output FILE       write the profile there instead of standard output; may be repeated\n"
	"  -f, --format FORMAT     for the -o after it; without it, the ending of FILE picks one:\n"
	"                            report      .txt     where time went, and why (the default)\n"
	"                            flamegraph  .html    a page to zoom and search\n"
	"                                        .svg     a plain picture\n"
	"                            chrometrace .trace   a timeline for Perfetto\n"
	"                            speedscope  .json    a timeline for speedscope\n"
	"                            pprof       .pprof   for --from, go tool pprof, Pyroscope and Parca\n"
	"                            folded      .folded  a line for each stack\n"
	"      --top               show a live view while recording, or browse a saved profile\n"
	"      --rotate TIME       write a file for each interval; FILE is a pattern for strftime\n"
	"      --labels LIST       pprof's labels: some of pid,tid,thread (by default all), or none\n"
	"\n"
	"Read and compare saved profiles:\n"
	"      --from FILE...      read saved pprof or folded files instead; - is standard input\n"
	"      --diff BASE         what grew or shrank since a saved profile, as a report or a page\n"
	"\n"
	"Split or join threads and processes:\n"
	"      --threads           give each thread a root frame of its own\n"
	"      --only-thread WHICH keep the threads with this id, or with a name like 'worker*'; may be repeated\n"
	"      --workers           put a native pool's samples under the Python line that it works for\n"
	"      --merge             one view of several processes, without a root frame for each\n"
	"\n"
	"See more or fewer frames:\n"
	"      --python-only       keep only Python frames, and do no native unwinding\n"
	"      --hide REGEX        leave out frames whose function, file or module matches; may be repeated\n"
	"      --all-frames        keep the interpreter's plumbing, libffi and start-up frames\n"
	"      --kernel-frames     add the kernel's frames; needs the kernel's copy\n"
	"      --raw-names         keep symbols, files and lines as they are, and fold no frames together\n"
	"\n"
	"Choose how threads are read:\n"
	"      --capture WAY       kernel: a BPF program copies threads, and none is stopped; ptrace: threads\n"
	"                          are stopped where that is safe; auto (the default): kernel, if we may\n"
	"      --no-cache          have libunwind step every frame; slow, and meant for checking a result\n"
	"      --stats FILE        write counts of ticks and samples, and the length of stops, as JSON\n"
	"\n"
	"Get help, or report a bug:\n"
	"      --debug             log what is found, chosen and doubted on standard error, for a bug report\n"
	"  -h, --help              show this help\n"
	"      --version           show the version\n"
	"\n"
	"A TIME is in seconds, or has a unit: 500ms, 10s, 2m, 1h. Names and units may be in any letter case.\n"
	"\n"
	"Examples:\n"
	"  poorman-sample -p 4121 -d 10\n"
	"  poorman-sample -p 4121 --top\n"
	"  poorman-sample -p 4121 -d 10 -o - -o before.pprof\n"
	"  poorman-sample -p 4121 -d 10 --diff before.pprof\n"
	"  poorman-sample --subprocesses -o profile.html -- python3 train.py\n"
	"  poorman-sample -p 4121 --rotate 1m -o 'app-%Y%m%d-%H%M%S.pprof'\n"
	"\n"
	"Exit status: 0 if a profile was written, 1 if the process could not be inspected or the output\n"
	"not written, 2 for bad usage. A command's own status, if that is not 0, comes first.\n";

static enum mf_mode parse_mode(const char *text)
{
	for (enum mf_mode mode = MF_MODE_CPU; mode <= MF_MODE_GIL; mode++)
		if (strcasecmp(text, label_mode(mode)) == 0)
			return mode;
	cli_usage_error("unknown mode '%s': use cpu, wall or gil", text);
}

// Gives the labels that the list does not name.
static unsigned parse_omitted_labels(const char *text)
{
	static const struct {
		const char *name;
		unsigned label;
	} labels[] = { { "pid", PROFILE_LABEL_PID },
		       { "tid", PROFILE_LABEL_TID },
		       { "thread", PROFILE_LABEL_THREAD },
		       { "none", 0 } };
	unsigned omitted = PROFILE_LABEL_PID | PROFILE_LABEL_TID | PROFILE_LABEL_THREAD;
	char *copy = alloc_copy(text);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		size_t i = 0;
		while (i < COUNT(labels) && strcasecmp(name, labels[i].name) != 0)
			i++;
		if (i == COUNT(labels))
			cli_usage_error("unknown label '%s': use pid, tid or thread, with commas between them, or none",
					name);
		omitted &= ~labels[i].label;
	}
	free(copy);
	return omitted;
}

// What an option measures. A number may be followed by one of the units.
struct quantity {
	double most;
	const char *examples;
	struct unit {
		const char *name;
		double factor;
	} units[MAX_UNITS + 1]; // ends in a NULL name
};

static const struct quantity seconds = {
	MAX_DURATION,
	"500ms, 10s, 2m or 1h",
	{ { "", 1 }, { "ms", 0.001 }, { "s", 1 }, { "m", 60 }, { "h", 60 * 60 } },
};
static const struct quantity hertz = {
	MAX_RATE,
	"250Hz, 1k or 2.5kHz",
	{ { "", 1 }, { "Hz", 1 }, { "k", 1000 }, { "kHz", 1000 } },
};

static double parse_quantity(const char *text, const char *what, const struct quantity *quantity, double least)
{
	char *end;
	double number = strtod(text, &end);
	for (const struct unit *unit = quantity->units; end != text && unit->name; unit++) {
		double value = number * unit->factor;
		if (strcasecmp(end, unit->name) == 0 && value >= least && value <= quantity->most)
			return value;
	}
	cli_usage_error("the %s must be a number from %g to %.0f, not '%s'; it may have a unit, as in %s", what, least,
			quantity->most, text, quantity->examples);
}

// What only matters while the options are being read.
struct parsing {
	const struct format *format;  // of a -f that no -o has followed yet
	const char *recording_option; // the name of one that saved profiles have no use for
	bool has_mode;
};

static void check_target(struct options *options, const struct parsing *parsing, int argc, char **argv)
{
	if (optind < argc && strcmp(argv[optind - 1], "--") != 0)
		cli_usage_error("unexpected argument '%s': name a process with -p PID, or a command after --",
				argv[optind]);
	if (optind < argc)
		options->command = argv + optind;
	if (options->shared.pids.count && options->command)
		cli_usage_error("-p and a command exclude each other");
	if (options->command && shared_options_name_processes(&options->shared))
		cli_usage_error("--match and --all-python choose running processes, and so exclude a command");
	if (options->shared.sources.count && (options->shared.pids.count || options->command))
		cli_usage_error("--from excludes -p and a command; to compare a recording with a file, use --diff");
	if (options->shared.sources.count && parsing->recording_option)
		cli_usage_error("--%s goes with a recording, and not with --from", parsing->recording_option);
	if (!shared_options_name_processes(&options->shared) && !options->command && !options->shared.sources.count)
		cli_usage_error("no process given: use -p PID, -- COMMAND, or --from FILE");
}

struct options command_line_parse(int argc, char **argv)
{
	enum {
		THREADS = OPTION_FIRST_OWN,
		TOP,
		LABELS,
		DIFF,
		ONLY_THREAD,
		// The rest are for a recording alone.
		MODE,
		ROTATE,
		WORKERS,
		TASKS,
		STATS,
	};
	static const struct option known[] = {
		SHARED_OPTIONS,
		{ "pid", required_argument, NULL, 'p' },
		{ "rate", required_argument, NULL, 'r' },
		{ "duration", required_argument, NULL, 'd' },
		{ "output", required_argument, NULL, 'o' },
		{ "format", required_argument, NULL, 'f' },
		{ "mode", required_argument, NULL, MODE },
		{ "threads", no_argument, NULL, THREADS },
		{ "stats", required_argument, NULL, STATS },
		{ "top", no_argument, NULL, TOP },
		{ "rotate", required_argument, NULL, ROTATE },
		{ "labels", required_argument, NULL, LABELS },
		{ "workers", no_argument, NULL, WORKERS },
		{ "tasks", no_argument, NULL, TASKS },
		{ "diff", required_argument, NULL, DIFF },
		{ "only-thread", required_argument, NULL, ONLY_THREAD },
		// Scripts may abbreviate so, although later options begin alike.
		{ "d", required_argument, NULL, 'd' },
		{ "ra", required_argument, NULL, 'r' },
		{ "f", required_argument, NULL, 'f' },
		{ "m", required_argument, NULL, MODE },
		{ "o", required_argument, NULL, 'o' },
		{ 0 },
	};
	struct options options = {
		.shared = SHARED_OPTIONS_DEFAULT, .rate = DEFAULT_RATE, .duration = INFINITY, .mode = MF_MODE_CPU
	};
	struct parsing parsing = { 0 };
	for (int option; (option = getopt_long(argc, argv, "+:p:r:d:o:f:h", known, NULL)) != -1;) {
		if (option >= MODE || option == 'r' || option == 'd' || option == OPTION_RAW_NAMES ||
		    option == OPTION_MATCH || option == OPTION_ALL_PYTHON || shared_option_needs_process(option))
			parsing.recording_option = shared_options_name(known, option);
		switch (option) {
		case 'p':
			list_push(&options.shared.pids, arguments_parse_id(optarg, "process"));
			break;
		case 'r':
			options.rate = parse_quantity(optarg, "rate", &hertz, MIN_RATE);
			break;
		case 'd':
			options.duration = parse_quantity(optarg, "duration in seconds", &seconds, MIN_DURATION);
			break;
		case 'o':
			list_push(&options.destinations, ((struct destination){ optarg, parsing.format }));
			parsing.format = NULL;
			break;
		case 'f':
			parsing.format = format_by_name(optarg);
			break;
		case DIFF:
			list_push(&options.bases, optarg);
			break;
		case ONLY_THREAD:
			list_push(&options.thread_choices, optarg);
			break;
		case MODE:
			options.mode = parse_mode(optarg);
			parsing.has_mode = true;
			break;
		case TASKS:
			options.tasks = true;
			break;
		case THREADS:
			options.by_thread = true;
			break;
		case TOP:
			options.top = true;
			break;
		case ROTATE:
			options.rotation = parse_quantity(optarg, "interval in seconds", &seconds, MIN_ROTATION);
			break;
		case LABELS:
			options.omitted_labels = parse_omitted_labels(optarg);
			break;
		case WORKERS:
			options.shared.flags |= MF_WORKERS;
			break;
		case STATS:
			options.stats_path = optarg;
			break;
		default:
			shared_options_take(&options.shared, option, argc, argv, help);
		}
	}
	options.shared.flags |= options.shared.subprocesses ? MF_VFORK_CHILDREN : 0;
	check_target(&options, &parsing, argc, argv);
	if (options.tasks && parsing.has_mode && options.mode != MF_MODE_WALL)
		cli_usage_error("--tasks measures wall time, and so excludes --mode %s", label_mode(options.mode));
	options.mode = options.tasks ? MF_MODE_WALL : options.mode;
	destinations_settle(&options, parsing.format);
	shared_options_settle(&options.shared);
	options.saved_view = shared_options_make_view(&options.shared, 0);
	options.view = shared_options_make_view(&options.shared, options.shared.flags);
	return options;
}
