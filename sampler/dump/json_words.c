#include "dump/json_words.h"

#include <signal.h>
#include <stdio.h>

#define NAMED(signal) [signal] = #signal

const char *view_signal_name(int signal, char name[VIEW_SIGNAL_NAME_SIZE])
{
	// clang-format off
	static const char *const names[NSIG] = {
		NAMED(SIGHUP), NAMED(SIGINT), NAMED(SIGQUIT), NAMED(SIGILL), NAMED(SIGTRAP), NAMED(SIGABRT),
		NAMED(SIGBUS), NAMED(SIGFPE), NAMED(SIGKILL), NAMED(SIGUSR1), NAMED(SIGSEGV), NAMED(SIGUSR2),
		NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM), NAMED(SIGSTKFLT), NAMED(SIGCHLD), NAMED(SIGCONT),
		NAMED(SIGSTOP), NAMED(SIGTSTP), NAMED(SIGTTIN), NAMED(SIGTTOU), NAMED(SIGURG), NAMED(SIGXCPU),
		NAMED(SIGXFSZ), NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGWINCH), NAMED(SIGPOLL), NAMED(SIGPWR),
		NAMED(SIGSYS),
	};
	// clang-format on
	if (signal > 0 && signal < NSIG && names[signal])
		return names[signal];
	snprintf(name, VIEW_SIGNAL_NAME_SIZE, "SIG%d", signal);
	return name;
}
