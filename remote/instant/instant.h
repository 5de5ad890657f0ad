// instant.h: one thread at one moment: its registers, and a snapshot of the memory that its stack depends on.
//
// A way of capturing plans an instant, holds the thread still, fills in `thread`, `state` and `uninterruptible`, and
// then copies in the order of the functions below. interpret.h makes a stack of the result.
#pragma once

#include "instant/hints.h"
#include "instant/program.h"
#include "kernel/copy.h"
#include "stack/merge.h"

// A zeroed one is valid, and its storage is reused.
struct mf_instant {
	pid_t tid;
	struct mf_captured_thread thread;
	enum mf_thread_state state;
	bool uninterruptible;
	uint64_t time; // when the copying began

	struct mf_hints *hints; // the thread's
	struct mf_snapshot snapshot;
	struct mf_runtime_copies runtime_copies;
	struct mf_copy *copy; // the kernel's, which the snapshot refers to; or NULL
	struct mf_kernel_frames kernel_frames;
	bool is_unwound; // already, while the thread held still

	// The steps on the way to the stack.
	struct mf_native_stack native;
	struct mf_python_stack python;
	struct mf_merged_stack merged;
};

// Does what can be done before the thread is held.
void mf_instant_plan(struct mf_instant *instant, struct mf_program *program, struct mf_hints *hints);
// Opens the snapshot, with the stack in use and the pages that the hints expect.
void mf_instant_copy_stack(struct mf_instant *instant, struct mf_program *program);
// In place of the last. The instant owns the copy.
void mf_instant_adopt_copy(struct mf_instant *instant, struct mf_program *program, struct mf_copy *copy);
// Lets the runtimes follow their pointers, which draws the Python frames into the snapshot.
void mf_instant_copy_runtimes(struct mf_instant *instant, struct mf_program *program);
// For a target that will run on: callers may be on another stack, or beyond what was copied of this one.
void mf_instant_copy_far_stack(struct mf_instant *instant, struct mf_program *program);
// In place of the last, for MF_NO_CACHE: unwinds at once, through ptrace. The thread must be in a stop of ours.
void mf_instant_unwind_stopped(struct mf_instant *instant, struct mf_program *program);
void mf_instant_free(struct mf_instant *instant);
