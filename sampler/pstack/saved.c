#include "pstack/saved.h"

#include "common/text.h"
#include "dump/headings.h"
#include "dump/views.h"
#include "dumpfile/dumpfile.h"
#include "dumpfile/joint_cycles.h"
#include "merge/merge.h"
#include "shell/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct kept_dumps {
	LIST(struct dump) list;
};

static void print_json(void *arg, struct dump *dump)
{
	view_json(stdout, dump);
	dump_free(dump);
	cli_flush_output_or_exit();
}

static void add_to_merge(void *merge, struct dump *dump)
{
	merge_add(merge, dump);
	dump_free(dump);
}

static bool show_merged(const struct options *options)
{
	struct merge *merge = merge_create(options);
	bool succeeded = dumpfile_read_all(options, add_to_merge, merge);
	merge_print(stdout, merge);
	merge_free(merge);
	cli_flush_output_or_exit();
	return succeeded;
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

static bool has_several_hosts(const struct kept_dumps *kept)
{
	EACH(dump, &kept->list)
		if (text_compare(dump->identity.host, kept->list.items->identity.host) != 0)
			return true;
	return false;
}

static void print_joint_cycles(struct kept_dumps *kept)
{
	struct joint_cycles cycles = joint_cycles_take(kept->list.items, kept->list.count);
	bool names_hosts = has_several_hosts(kept);
	EACH(joint, &cycles.list) {
		if (names_hosts && joint->dump->identity.host) {
			fputs("On ", stdout);
			text_print(stdout, joint->dump->identity.host);
			fputs(":\n", stdout);
		}
		heading_print_probable_deadlock(stdout, joint->cycle, joint->dump->options->coloured);
		putchar('\n');
	}
	list_free(&cycles.list);
}

static void show_kept(struct kept_dumps *kept, bool is_interactive)
{
	print_joint_cycles(kept);
	if (is_interactive) {
		shell_run(kept->list.items, kept->list.count);
		cli_flush_output_or_exit();
		return;
	}
	EACH(dump, &kept->list) {
		fputs(dump == kept->list.items ? "" : "\n", stdout);
		view_text(stdout, dump);
		cli_flush_output_or_exit();
	}
}

bool saved_show(const struct options *options)
{
	if (options->shared.merges)
		return show_merged(options);
	if (options->json)
		return dumpfile_read_all(options, print_json, NULL);
	int terminal = -1;
	if (options->interactive && reads_standard_input(options) &&
	    (terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC)) < 0) {
		cli_say("the dumps come on standard input, so the shell needs a terminal for its commands, but cannot "
			"open /dev/tty: %s; save the dumps in a file",
			strerror(errno));
		return false;
	}
	// Cycles across processes are shown first, so the text waits for the last dump.
	struct kept_dumps kept = { 0 };
	bool succeeded = dumpfile_read_all(options, keep, &kept);
	if (terminal >= 0) {
		dup2(terminal, STDIN_FILENO);
		close(terminal);
		clearerr(stdin);
	}
	if (kept.list.count)
		show_kept(&kept, options->interactive);
	EACH(dump, &kept.list)
		dump_free(dump);
	list_free(&kept.list);
	return succeeded;
}
