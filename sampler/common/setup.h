// setup.h: our own process: its signals, limits and locale.
#pragma once

#include <signal.h>

// Call before anything else. `name` is the program's, for messages.
void setup_process(const char *name);
// In a child, before exec: undoes what setup_process and later blocking of signals changed.
void setup_undo(void);
// Adds the signals that would suspend us. Such signals must be blocked while we hold a thread of the target.
void setup_add_suspend_signals(sigset_t *set);
