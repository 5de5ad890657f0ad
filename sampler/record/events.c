#include "record/events.h"

#include "common/cli.h"
#include "common/clock.h"
#include "common/setup.h"

#include <math.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

bool events_open(struct events *events, bool has_command)
{
	static const int passed_on[] = { SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };
	*events = (struct events){ .process = -1, .input = -1 };
	sigset_t *set = &events->handled;
	sigemptyset(set);
	sigaddset(set, SIGINT);
	sigaddset(set, SIGTERM);
	sigaddset(set, SIGWINCH);
	sigaddset(set, SIGCONT);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // not under nohup
		sigaddset(set, SIGHUP);
	for (size_t i = 0; has_command && i < COUNT(passed_on); i++)
		sigaddset(set, passed_on[i]);
	setup_add_suspend_signals(set);
	sigprocmask(SIG_BLOCK, set, NULL);
	events->signals = signalfd(-1, set, SFD_NONBLOCK | SFD_CLOEXEC);
	return events->signals >= 0;
}

void events_watch_process(struct events *events, pid_t pid)
{
	events->process = (int)syscall(SYS_pidfd_open, pid, 0);
}

unsigned events_wait(const struct events *events, double seconds)
{
	seconds = fmax(seconds, 0);
	struct timespec timeout = { (time_t)seconds, (long)((seconds - floor(seconds)) * NS_PER_SECOND) };
	enum { SIGNALS, PROCESS, INPUT };
	struct pollfd sources[] = { [SIGNALS] = { events->signals, POLLIN, 0 },
				    [PROCESS] = { events->process, POLLIN, 0 },
				    [INPUT] = { events->input, POLLIN, 0 } };
	ppoll(sources, COUNT(sources), &timeout, NULL);
	return (sources[SIGNALS].revents ? EVENT_SIGNAL : 0) | (sources[PROCESS].revents ? EVENT_PROCESS_ENDED : 0) |
	       (sources[INPUT].revents & POLLIN ? EVENT_INPUT : 0) |
	       (sources[INPUT].revents & ~POLLIN ? EVENT_INPUT_CLOSED : 0);
}

bool events_next_signal(const struct events *events, struct signalfd_siginfo *ret)
{
	return read(events->signals, ret, sizeof *ret) == sizeof *ret;
}

bool events_is_suspending(int signal)
{
	sigset_t suspending;
	sigemptyset(&suspending);
	setup_add_suspend_signals(&suspending);
	return sigismember(&suspending, signal);
}

void events_obey(int signal)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, signal);
	raise(signal);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
}

void events_close(struct events *events)
{
	for (struct signalfd_siginfo info; events_next_signal(events, &info);)
		continue;
	close(events->signals);
	if (events->process >= 0)
		close(events->process);
	sigprocmask(SIG_UNBLOCK, &events->handled, NULL);
}
