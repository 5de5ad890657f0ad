// top.h: the live view.
#pragma once

#include "profile/profile.h"

struct top;

// Where the live view gets its samples. A paused view asks only at a reset.
struct top_source {
	void *arg; // for the function
	// A profile of the samples since the last call, without roots, and with the heading of the whole recording. The
	// caller destroys it.
	struct profile *(*take_news)(void *arg);
	bool is_still; // the first profile is all that there is
};

// Prints a message and gives NULL if the terminal is unfit. The screen is left alone until top_start.
struct top *top_create(struct top_source source);
void top_start(struct top *top);
void top_update(struct top *top);
// False if the user has asked to quit.
bool top_handle_keys(struct top *top);
// Call when a new interval starts. A paused view keeps its counts until the pause ends.
void top_start_over(struct top *top);
// Call before our process is suspended.
void top_leave_screen(struct top *top);
// Call after a suspension, or after the terminal's size has changed.
void top_redraw(struct top *top);
// Restores the terminal. NULL is ignored.
void top_destroy(struct top *top);
