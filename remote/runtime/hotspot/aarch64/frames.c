#include "runtime/hotspot/frames.h"

enum mf_unwind_status (*const mf_jvm_step)(struct mf_jvm *jvm, struct mf_jvm_copy *copy,
					   const struct mf_frame_step *step) = NULL;
