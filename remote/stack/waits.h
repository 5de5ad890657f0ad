// waits.h: knows the functions through which a thread waits for a lock or a condition.
#pragma once

#include "mixedframes.h"

bool mf_is_wait_function(const struct mf_frame *frame);
// True for a frame that says nothing by itself, but may lie between such functions and the kernel.
bool mf_may_serve_wait(const struct mf_frame *frame);
