// merge.h: makes one stack of a thread's native and Python frames, by stack address alone.
#pragma once

#include "stack/sites.h"

struct mf_merged_frame {
	struct mf_site_record *site;
	const struct mf_native_frame *machine; // the frame itself, or the native frame that runs it; may be NULL
	const struct mf_python_frame *python;  // NULL for any other kind
	bool hidden;
};

struct mf_merged_stack {
	MF_VEC(struct mf_merged_frame) frames; // innermost first
};

// A Python frame goes just inside the native frame that owns its anchor. Python frames left without an owner follow a
// gap, at the outer end. `native` may be NULL. False when memory runs out.
bool mf_merge(struct mf_sites *sites, const struct mf_native_stack *native, const struct mf_python_stack *python,
	      struct mf_merged_stack *ret);

struct mf_kernel_frames {
	MF_VEC(const char *) names; // innermost first; they must outlive the sites
};

// Puts the kernel's frames inside the others. False when memory runs out.
bool mf_merge_kernel_frames(struct mf_sites *sites, const struct mf_kernel_frames *kernel,
			    struct mf_merged_stack *stack);
