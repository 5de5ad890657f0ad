// markers.h: adds the frames <garbage collection> and <waiting for the GIL> to a profile's stack.
#pragma once

#include "instant/instant.h"

// Turns a place that counts native frames into one that counts Python frames.
struct mf_collection_place mf_collection_among_python_frames(const struct mf_python_stack *python,
							     const struct mf_native_stack *native);
// For the instant's merged stack, after the filter. False when memory runs out.
bool mf_add_markers(struct mf_program *program, struct mf_instant *instant, bool is_unwound);
