#include "pstack/saved.h"

#include "dump/views.h"
#include "dumpfile/dumpfile.h"
#include "shell/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct kept_dumps {
	LIST(struct dump) list;
};

static void flush_or_exit(void)
{
	if (!cli_flush(stdout, "standard output"))
		exit(EXIT_FAILURE);
}

static void print(void *arg, struct dump *dump)
{
	bool *is_first = arg;
	if (dump->options->json) {
		view_json(stdout, dump);
	} else {
		fputs(*is_first ? "" : "\n", stdout);
		view_text(stdout, dump);
	}
	*is_first = false;
	dump_free(dump);
	flush_or_exit();
}

static void keep(void *arg, struct dump *dump)
{
	struct kept_dumps *kept = arg;
	list_push(&kept->list, *dump);
}

static bool reads_standard_input(const struct options *options)
{
	EACH(path, &options->shared.sources)
		if (strcmp(*path, "-") == 0)
			return true;
	return false;
}

static bool browse(const struct options *options)
{
	int terminal = -1;
	if (reads_standard_input(options) && (terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC)) < 0) {
		cli_say("the dumps come on standard input, so the shell needs a terminal for its commands, but cannot "
			"open /dev/tty: %s; save the dumps in a file",
			strerror(errno));
		return false;
	}
	struct kept_dumps kept = { 0 };
	bool succeeded = dumpfile_read_all(options, keep, &kept);
	if (terminal >= 0) {
		dup2(terminal, STDIN_FILENO);
		close(terminal);
		clearerr(stdin);
	}
	if (kept.list.count)
		shell_run(kept.list.items, kept.list.count);
	EACH(dump, &kept.list)
		dump_free(dump);
	list_free(&kept.list);
	flush_or_exit();
	return succeeded;
}

bool saved_show(const struct options *options)
{
	bool is_first = true;
	return options->interactive ? browse(options) : dumpfile_read_all(options, print, &is_first);
}
