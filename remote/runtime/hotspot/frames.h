// frames.h: steps over a frame of the JVM's generated code, and labels it. Each CPU has its own.
#pragma once

#include "runtime/hotspot/state.h"

// NULL for a CPU on which we do not know the JVM's frames. A frame that is `resumed` has an anchor's sp, and no more.
extern enum mf_unwind_status (*const mf_jvm_step)(struct mf_jvm *jvm, struct mf_jvm_copy *copy,
						  const struct mf_frame_step *step);
