// timeline_view.h: what the formats with a time axis have in common.
#pragma once

#include "profile/profile.h"

#define GAP_LABEL "<not sampled>"

// The frames under which an entry is drawn, from the root.
struct outline {
	const struct frame *const *frames;
	size_t depth;
};

// NULL for an entry that has no stack of its own.
const struct profile_stack *timeline_stack(const struct profile *profile, const struct timeline_entry *entry);
// Time that the mode leaves out lies within the frames that its neighbours share, so that a function which loses the
// CPU is still one piece. A gap in sampling lies within none.
struct outline timeline_outline(const struct profile *profile, const struct timeline *timeline, size_t index);
size_t outline_shared_depth(struct outline a, struct outline b);
// For TIMELINE_LEFT_OUT.
const char *timeline_left_out_label(const struct profile *profile);
// The profile's time 0, as in "2026-03-02T14:05:09.123456+0100". To be freed.
char *timeline_start_text(const struct profile *profile);
