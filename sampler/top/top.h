// top.h: the live view.
#pragma once

#include "record/subjects.h"

struct top;

// Says what is wrong with the terminal, and gives NULL then. The screen is not taken yet.
struct top *top_create(double rate, enum mf_mode mode);
void top_start(struct top *top);
void top_update(struct top *top, struct subjects *subjects, const struct stats *stats);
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
