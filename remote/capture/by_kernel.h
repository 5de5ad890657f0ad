// by_kernel.h: gets instants from the kernel's copier, which disturbs no thread.
#pragma once

#include "capture/attempt.h"

// If the process has a copier that is loaded, brings its order up to date. Sets `is_ready`.
void mf_kernel_update_order(struct mf_capture *capture);
// The same, but first loads the copier unless that has been tried. Gives `is_ready`.
bool mf_kernel_get_ready(struct mf_capture *capture);
// Whether that would ask for the copier to be loaded.
bool mf_kernel_wants_load(const struct mf_capture *capture);

// For a thread that the last look found waiting: as mf_capture_by_proc. If it `wants_registers`, or the kernel's frames
// are wanted, those come from the copier where that is ready.
void mf_capture_waiting(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position,
			bool wants_registers);

// The rest need `is_ready`.

// For a thread that the last look found waiting, where /proc does not say. False if the thread is gone.
bool mf_locate_by_kernel(struct mf_capture *capture, const struct mf_tracked_thread *thread, struct mf_position *ret);
// For a thread that the last look found running or ready to run. False if it has no stack in the process.
bool mf_capture_by_kernel(struct mf_capture *capture, struct mf_attempt *attempt);
// The attempt owns the copy.
void mf_capture_from_clock(struct mf_capture *capture, struct mf_attempt *attempt, struct mf_copy *copy);
// For a copy from mf_copy_take_callers, which this frees in time. Its Python frames become the thread's stack.
void mf_glimpse_from_clock(struct mf_capture *capture, struct mf_tracked_thread *thread, struct mf_copy *caller);
