#include "common/shared_options.h"

#include "common/arguments.h"

#include <string.h>

// Takes the files that follow the option's own too, as the shell's * gives them.
static void add_sources(struct shared_options *options, int argc, char **argv)
{
	list_push(&options->sources, optarg);
	for (; optind < argc && (argv[optind][0] != '-' || strcmp(argv[optind], "-") == 0); optind++)
		list_push(&options->sources, argv[optind]);
}

void shared_options_take(struct shared_options *options, int option, int argc, char **argv, const char *help)
{
	switch (option) {
	case OPTION_MATCH:
		list_push(&options->matches, optarg);
		matcher_add(&options->matcher, optarg);
		break;
	case OPTION_ALL_PYTHON:
		options->all_python = true;
		break;
	case OPTION_SUBPROCESSES:
		options->subprocesses = true;
		break;
	case OPTION_FROM:
		add_sources(options, argc, argv);
		break;
	case OPTION_MERGE:
		options->merges = true;
		break;
	case OPTION_ALL_FRAMES:
		options->flags |= MF_ALL_FRAMES;
		break;
	case OPTION_PYTHON_ONLY:
		options->flags |= MF_PYTHON_ONLY;
		break;
	case OPTION_RAW_NAMES:
		options->flags &= ~(unsigned)MF_READABLE_NAMES;
		break;
	case OPTION_HIDE:
		list_push(&options->hidden, optarg);
		break;
	case OPTION_NO_CACHE:
		options->flags |= MF_NO_CACHE;
		break;
	case OPTION_CAPTURE:
		options->capture = capture_parse(optarg);
		break;
	case OPTION_KERNEL_FRAMES:
		options->flags |= MF_KERNEL_FRAMES;
		break;
	case OPTION_DEBUG:
		options->debug = true;
		break;
	case 'h':
	case OPTION_HELP:
		arguments_show_help(help);
	case OPTION_VERSION:
		arguments_show_version();
	default:
		arguments_option_error(option, argv);
	}
}

const char *shared_options_name(const struct option *known, int option)
{
	while (known->val != option)
		known++;
	return known->name;
}

bool shared_option_needs_process(int option)
{
	return option == OPTION_SUBPROCESSES || option == OPTION_ALL_FRAMES || option == OPTION_NO_CACHE ||
	       option == OPTION_CAPTURE || option == OPTION_KERNEL_FRAMES;
}

bool shared_options_choose_processes(const struct shared_options *options)
{
	return options->matches.count || options->all_python;
}

bool shared_options_name_processes(const struct shared_options *options)
{
	return options->pids.count || shared_options_choose_processes(options);
}

// A build without native frames is always --python-only, and says so.
static void fit_flags_to_build(struct shared_options *options)
{
	const char *lack = mf_why_no_native_frames();
	if (!lack)
		return;
	if (options->flags & (MF_ALL_FRAMES | MF_NO_CACHE))
		cli_usage_error("%s cannot be used, as %s",
				options->flags & MF_ALL_FRAMES ? "--all-frames" : "--no-cache", lack);
	if (!(options->flags & MF_PYTHON_ONLY))
		cli_say("%s", lack);
	options->flags |= MF_PYTHON_ONLY;
}

void shared_options_settle(struct shared_options *options)
{
	if (options->flags & MF_PYTHON_ONLY && options->flags & MF_ALL_FRAMES)
		cli_usage_error("--python-only and --all-frames exclude each other");
	options->capture = capture_fit_to_flags(options->capture, options->flags);
	if (!options->sources.count)
		fit_flags_to_build(options);
}

struct mf_view *shared_options_make_view(const struct shared_options *options, unsigned flags)
{
	struct mf_view *view = ALLOC_RETRY(mf_view_create(flags));
	EACH(expression, &options->hidden) {
		struct mf_error *error = mf_view_hide(view, *expression);
		if (!error)
			continue;
		const char *message = strdupa(mf_error_message(error));
		mf_error_free(error);
		mf_view_free(view);
		cli_usage_error("--hide: %s", message);
	}
	return view;
}

void shared_options_free(struct shared_options *options)
{
	list_free(&options->pids);
	list_free(&options->matches);
	matcher_free(&options->matcher);
	list_free(&options->sources);
	list_free(&options->hidden);
}
