// events.h: what can end a wait between ticks. Signals are read only between ticks, when no thread is stopped.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

struct events {
	sigset_t handled;
	int signals, process, input; // descriptors; `process` and `input` may be -1
};

enum event { EVENT_SIGNAL = 1 << 0, EVENT_PROCESS_ENDED = 1 << 1, EVENT_INPUT = 1 << 2, EVENT_INPUT_CLOSED = 1 << 3 };

// Blocks the signals that we handle, so that they wait for events_next_signal. `has_command` adds the signals that are
// only passed on to a command. A failure sets errno.
bool events_open(struct events *events, bool has_command);
// Makes the process's end an event. On kernels before 5.3, the next sample notices the end instead.
void events_watch_process(struct events *events, pid_t pid);
// Gives `enum event` bits.
unsigned events_wait(const struct events *events, double seconds);
bool events_next_signal(const struct events *events, struct signalfd_siginfo *ret);
bool events_is_suspending(int signal);
// Lets the signal have its default effect on us.
void events_obey(int signal);
// Lets signals act at once again, and discards pending signals, which were meant for the recording.
void events_close(struct events *events);
