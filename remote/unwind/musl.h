// musl.h: musl is built without unwind information, yet every blocked thread waits in musl's code.
#pragma once

#include "unwind/walker.h"

// MF_UNWIND_NO_INFO if the frame is not in musl, or its caller was not found. The caller is a guess, as we do not know
// where a function ends.
enum mf_unwind_status mf_step_musl(struct mf_walker *walker, const struct mf_frame_step *step);
