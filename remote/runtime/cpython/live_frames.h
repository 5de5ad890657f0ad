// live_frames.h: a thread's innermost frames and its exception, for a debugger's trap.
//
// A step has many traps, and a debugger on another machine pays for each byte. So these functions read single fields,
// and no pages.
#pragma once

#include "runtime/cpython/state.h"

// Those of struct mf_control_ops.
bool mf_cpython_read_thread(struct mf_runtime *runtime, uint64_t thread_pointer, struct mf_live_thread *ret);
bool mf_cpython_read_frame(struct mf_runtime *runtime, uint64_t address, struct mf_live_frame *ret);
bool mf_cpython_read_raised(struct mf_runtime *runtime, const struct mf_live_thread *thread, const char *class_name,
			    struct mf_raised *ret);
