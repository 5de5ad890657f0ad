// markers.h: adds the frames <garbage collection> and <waiting for the GIL> to a profile's stack.
#pragma once

#include "instant/instant.h"

// For the instant's merged stack, after the filter. False when memory runs out.
bool mf_add_markers(struct mf_program *program, struct mf_instant *instant, bool is_unwound);
