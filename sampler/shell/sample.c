// sample.c: the command `sample`. The profiler must not be linked with readline, so the shell runs poorman-sample.
#include "common/setup.h"
#include "shell/shell.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAMPLER "poorman-sample"

static _Noreturn void become_sampler(const char *const *words)
{
	setup_undo();
	char own[PATH_MAX] = "";
	if (readlink("/proc/self/exe", own, sizeof own - 1) > 0)
		execv(alloc_format("%.*s" SAMPLER, (int)(basename(own) - own), own), (char *const *)words);
	execvp(SAMPLER, (char *const *)words);
	cli_say("cannot run " SAMPLER ": %s", strerror(errno));
	_exit(EXIT_FAILURE);
}

struct words {
	LIST(const char *) list;
};

static void add_choice_of_frames(struct words *words, const struct options *options)
{
	if (options->shared.flags & MF_PYTHON_ONLY)
		list_push(&words->list, "--python-only");
	if (options->shared.flags & MF_ALL_FRAMES)
		list_push(&words->list, "--all-frames");
	if (!(options->shared.flags & MF_READABLE_NAMES))
		list_push(&words->list, "--raw-names");
	EACH(expression, &options->shared.hidden) {
		list_push(&words->list, "--hide");
		list_push(&words->list, *expression);
	}
}

void shell_sample(struct shell *shell, const char *argument)
{
	const struct options *options = shell->dump->options;
	if (options->core || shell->dump->saved) {
		cli_say("a %s cannot be sampled", options->core ? "core" : "saved dump");
		return;
	}
	if (options->values.redacts) {
		cli_say("'sample' does not go with --redact: its report would show the command line as it is");
		return;
	}
	if (!(strtod(argument, NULL) > 0)) {
		cli_say("usage: sample TIME [cpu|wall|gil], where TIME is like 5, 500ms, 10s or 2m");
		return;
	}
	size_t length = strcspn(argument, " ");
	const char *mode = argument + length + strspn(argument + length, " ");
	char *pid = alloc_format("%d", mf_process_pid(shell->dump->process));
	char *duration = alloc_format("%.*s", (int)length, argument);
	const char *const first[] = { SAMPLER, "-p", pid, "-d", duration, "--mode", *mode ? mode : "cpu" };
	struct words words = { 0 };
	for (size_t i = 0; i < COUNT(first); i++)
		list_push(&words.list, first[i]);
	add_choice_of_frames(&words, options);
	list_push(&words.list, NULL);
	pid_t child = fork();
	if (child == 0)
		become_sampler(words.list.items);
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		cli_say("cannot run " SAMPLER ": %s", strerror(errno));
	list_free(&words.list);
	free(duration);
	free(pid);
}
