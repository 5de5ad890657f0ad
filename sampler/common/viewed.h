// viewed.h: a stack's frames one by one, each with what the library's view makes of it.
#pragma once

#include "common/list.h"

// A zeroed struct is empty.
struct viewed_stack {
	LIST(const struct mf_frame *) frames; // innermost first; an inlined call has an entry of its own
	LIST(enum mf_showing) showing;
};

void viewed_clear(struct viewed_stack *stack);
// Adds a site's frames at the outer end.
void viewed_add(struct viewed_stack *stack, const struct mf_frame *innermost);
// Fills in `showing`.
void viewed_finish(struct viewed_stack *stack, struct mf_view *view);
void viewed_free(struct viewed_stack *stack);
