// top.h: the live view.
#pragma once

#include "profile/stats.h"
#include "top/tally.h"

struct top;

// Where the live view gets its samples. The view asks only when it is not paused, or at a reset.
struct top_source {
	double rate;
	enum mf_mode mode;
	bool has_native_frames;
	void *arg; // for the functions
	// Calls tally_add for the samples since the last call.
	void (*add_new_samples)(void *arg, struct tally *tally);
	// The first line of the screen. To be freed.
	char *(*title)(void *arg);
};

// Says what is wrong with the terminal, and gives NULL then. The screen is not taken yet.
struct top *top_create(struct top_source source);
void top_start(struct top *top);
void top_update(struct top *top, const struct stats *stats);
// False when the user has had enough.
bool top_handle_keys(struct top *top);
// Before the subjects do. A paused view keeps what it shows until it goes on.
void top_start_over(struct top *top);
// Before we are suspended.
void top_leave_screen(struct top *top);
// After that, or a change of size.
void top_redraw(struct top *top);
// Restores the terminal. NULL is ignored.
void top_destroy(struct top *top);
