// setup.h: our own process: its signals, limits and locale.
#pragma once

#include <signal.h>

// Call first.
void setup_process(const char *name);
// In a child, before exec: undoes what setup_process and later blocking of signals changed.
void setup_undo(void);
// Adds the signals that would suspend us. They must wait while we hold a thread of the target.
void setup_add_suspend_signals(sigset_t *set);
