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

void shell_sample(struct shell *shell, const char *argument)
{
	const struct options *options = shell->dump->options;
	if (options->core) {
		cli_say("a core cannot be sampled");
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
	const char *frames = options->flags & MF_PYTHON_ONLY ? "--python-only" :
			     options->flags & MF_ALL_FRAMES  ? "--all-frames" :
							       NULL;
	const char *const words[] = {
		SAMPLER, "-p", pid, "-d", duration, "--mode", *mode ? mode : "cpu", frames, NULL
	};
	pid_t child = fork();
	if (child == 0)
		become_sampler(words);
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		cli_say("cannot run " SAMPLER ": %s", strerror(errno));
	free(duration);
	free(pid);
}
