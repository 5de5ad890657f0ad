#include "common/setup.h"

#include "common/cli.h"

#include <getopt.h>
#include <locale.h>
#include <malloc.h>
#include <sys/resource.h>

#define HEAP_STEP (2 << 20)

static struct {
	sigset_t blocked;
	sighandler_t on_sigchld, on_sigxfsz;
	struct rlimit files;
} inherited;

void setup_process(const char *name)
{
	cli_set_name(name);
	setlocale(LC_CTYPE, ""); // for the width of characters
	opterr = 0;
	mallopt(M_TOP_PAD, HEAP_STEP); // or the tracing thread's heap grows by a system call for each page

	// The library learns of a stop soonest if SIGCHLD is sent, and reaches only the library's tracing thread.
	sigset_t sigchld;
	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	inherited.on_sigchld = signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &sigchld, &inherited.blocked);

	inherited.on_sigxfsz = signal(SIGXFSZ, SIG_IGN); // a file that grows too large is an error like any other

	// The library keeps two files open for each thread of the target, as far as the limit allows.
	getrlimit(RLIMIT_NOFILE, &inherited.files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ inherited.files.rlim_max, inherited.files.rlim_max });
}

void setup_undo(void)
{
	setrlimit(RLIMIT_NOFILE, &inherited.files);
	signal(SIGCHLD, inherited.on_sigchld);
	signal(SIGXFSZ, inherited.on_sigxfsz);
	sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
}

void setup_add_suspend_signals(sigset_t *set)
{
	sigaddset(set, SIGTSTP);
	sigaddset(set, SIGTTIN);
	sigaddset(set, SIGTTOU);
}
