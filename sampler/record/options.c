#include "record/options.h"

#include "common/cli.h"
#include "record/output.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_RATE 100
#define MIN_RATE 0.001
#define MAX_RATE 100000
#define MIN_DURATION 0.001
#define MAX_DURATION 1000000000

static const char help[] =
	"Usage: poorman-sample [OPTION]... -p PID\n"
	"Profile a running process, with Python and native frames in one stack.\n"
	"The process needs no preparation. Ctrl-C ends the recording and writes the profile.\n"
	"\n"
	"  -p, --pid PID           the process\n"
	"  -r, --rate HZ           ticks a second (default 100)\n"
	"  -d, --duration SECONDS  how long (default: until Ctrl-C or the end of the process)\n"
	"  -o, --output FILE       write the profile there instead of standard output\n"
	"  -f, --format FORMAT     report: the hottest functions and stacks (the default)\n"
	"                          folded: a line for each stack, for flame graph tools\n"
	"                          without -f, a FILE ending in .folded or .collapsed picks folded\n"
	"      --mode MODE         cpu: running threads (the default); wall: all threads;\n"
	"                          gil: the thread that holds the GIL\n"
	"      --threads           give each thread a root frame of its own\n"
	"      --all-frames        keep the interpreter's plumbing, libffi and start-up frames\n"
	"      --python-only       keep only Python frames, and do no native unwinding\n"
	"      --no-cache          have libunwind step every frame; slow, and meant for checking a result\n"
	"      --stats FILE        write counts of ticks and samples, and the length of stops, as JSON\n"
	"  -h, --help              show this help\n"
	"      --version           show the version\n"
	"\n"
	"Examples:\n"
	"  poorman-sample -p 4121 -d 10\n"
	"  poorman-sample -p 4121 --mode wall --threads -o profile.folded\n"
	"\n"
	"Exit status: 0 if a profile was written, 1 if the process could not be inspected or the output\n"
	"not written, 2 for bad usage.\n";

static const char *const mode_names[] = { [MF_MODE_CPU] = "cpu", [MF_MODE_WALL] = "wall", [MF_MODE_GIL] = "gil" };

const char *options_mode_name(enum mf_mode mode)
{
	return mode_names[mode];
}

static enum mf_mode parse_mode(const char *text)
{
	for (size_t i = 0; i < COUNT(mode_names); i++)
		if (strcmp(text, mode_names[i]) == 0)
			return (enum mf_mode)i;
	cli_usage_error("unknown mode '%s': use cpu, wall or gil", text);
}

static double parse_number(const char *text, const char *what, double least, double most)
{
	char *end;
	double value = strtod(text, &end);
	if (end == text || *end || !(value >= least && value <= most))
		cli_usage_error("the %s must be a number from %g to %.0f, not '%s'", what, least, most, text);
	return value;
}

static void check(struct options *options, int argc, char **argv)
{
	cli_check_flags(options->flags);
	if (optind < argc)
		cli_usage_error("unexpected argument '%s': name a running process with -p PID", argv[optind]);
	if (!options->pid)
		cli_usage_error("no process given: use -p PID");
	if (options->stats_path && output_is_same(options->stats_path, options->output_path))
		cli_usage_error("the profile and the statistics cannot both go to '%s'", options->stats_path);
	if (!options->format)
		options->format = format_for_path(options->output_path);
}

struct options options_parse(int argc, char **argv)
{
	enum { MODE = UCHAR_MAX + 1, THREADS, ALL_FRAMES, PYTHON_ONLY, NO_CACHE, STATS, HELP, VERSION };
	static const struct option known[] = {
		{ "pid", required_argument, NULL, 'p' },	   { "rate", required_argument, NULL, 'r' },
		{ "duration", required_argument, NULL, 'd' },	   { "output", required_argument, NULL, 'o' },
		{ "format", required_argument, NULL, 'f' },	   { "mode", required_argument, NULL, MODE },
		{ "threads", no_argument, NULL, THREADS },	   { "all-frames", no_argument, NULL, ALL_FRAMES },
		{ "python-only", no_argument, NULL, PYTHON_ONLY }, { "no-cache", no_argument, NULL, NO_CACHE },
		{ "stats", required_argument, NULL, STATS },	   { "help", no_argument, NULL, HELP },
		{ "version", no_argument, NULL, VERSION },	   { 0 },
	};
	struct options options = { .rate = DEFAULT_RATE, .mode = MF_MODE_CPU };
	for (int option; (option = getopt_long(argc, argv, ":p:r:d:o:f:h", known, NULL)) != -1;) {
		switch (option) {
		case 'p':
			if (options.pid)
				cli_usage_error("-p can be given only once");
			options.pid = cli_parse_id(optarg, "process");
			break;
		case 'r':
			options.rate = parse_number(optarg, "rate", MIN_RATE, MAX_RATE);
			break;
		case 'd':
			options.duration = parse_number(optarg, "duration in seconds", MIN_DURATION, MAX_DURATION);
			break;
		case 'o':
			options.output_path = optarg;
			break;
		case 'f':
			options.format = format_by_name(optarg);
			break;
		case MODE:
			options.mode = parse_mode(optarg);
			break;
		case THREADS:
			options.by_thread = true;
			break;
		case ALL_FRAMES:
			options.flags |= MF_ALL_FRAMES;
			break;
		case PYTHON_ONLY:
			options.flags |= MF_PYTHON_ONLY;
			break;
		case NO_CACHE:
			options.flags |= MF_NO_CACHE;
			break;
		case STATS:
			options.stats_path = optarg;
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
	check(&options, argc, argv);
	return options;
}
