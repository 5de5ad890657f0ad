// rescue.h: prints output that is being held back, if SIGINT, SIGTERM or SIGHUP comes first. The signal then ends the
// program as usual. A thread does this, since the dump at hand may be stuck, which is often why the signal was sent.
#pragma once

// Call it at most once, before any other thread starts.
void rescue_begin(void (*print)(void *arg), void *arg);
// `print` does not run between these two.
void rescue_lock(void);
void rescue_unlock(void);
// From here on `print` is never called, and the signals end the program at once.
void rescue_end(void);
