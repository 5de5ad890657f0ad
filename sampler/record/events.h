// events.h: what can end a wait between ticks. Signals are taken only here, when no thread of the target is held.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

struct events {
	sigset_t handled;
	int signals, process, input; // descriptors; the last two may be -1
};

enum event { EVENT_SIGNAL = 1 << 0, EVENT_PROCESS_ENDED = 1 << 1, EVENT_INPUT = 1 << 2, EVENT_INPUT_CLOSED = 1 << 3 };

// From here on, signals wait for events_next_signal. With a command, so do those that only it has a use for.
// False sets errno.
bool events_open(struct events *events, bool has_command);
// Kernels before 5.3 cannot; the next sample notices the end then.
void events_watch_process(struct events *events, pid_t pid);
// Gives `enum event` bits.
unsigned events_wait(const struct events *events, double seconds);
bool events_next_signal(const struct events *events, struct signalfd_siginfo *ret);
bool events_is_suspending(int signal);
// Lets the signal have its default effect on us.
void events_obey(int signal);
// Lets signals act at once again, and forgets those that were meant for the recording.
void events_close(struct events *events);
