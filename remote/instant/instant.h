// instant.h: one attempt at a thread's stack: prepare, copy while the thread holds still, then finish.
#pragma once

#include "capture/thread.h"
#include "stack/merge.h"

// A zeroed take is valid, and its storage is reused.
struct mf_take {
	struct mf_tracked_thread *thread;
	struct mf_held_thread held;
	enum mf_thread_state state;
	bool we_stopped_it, at_home, uninterruptible;
	unsigned epoch;
	struct mf_snapshot snapshot;
	const struct mf_runtime_ops *capture_owner;
	void *capture;
	struct mf_native_stack native;
	struct mf_python_stack python;
	struct mf_merged_stack merged;
};

enum mf_finish_flag {
	MF_FINISH_MAY_RETRY = 1 << 0, // rather than settle for a gap
	MF_FINISH_MAY_STOP = 1 << 1,  // a waiting thread, for its registers
	MF_FINISH_MAY_DROP = 1 << 2,  // a sample that only unwinding could repair
};

enum mf_outcome {
	MF_OUTCOME_DONE, // the thread's view has the stack
	MF_OUTCOME_AGAIN,
	MF_OUTCOME_NEEDS_STOP,
	MF_OUTCOME_DROP,
};

void mf_take_prepare(struct mf_process *process, struct mf_take *take, struct mf_tracked_thread *thread);
// The thread is stopped by us. The snapshot is closed afterwards.
void mf_take_copy_stopped(struct mf_process *process, struct mf_take *take, const struct mf_position *position,
			  bool job_stopped);
// The thread is waiting, and the snapshot stays open. False if it has run meanwhile.
bool mf_take_copy_waiting(struct mf_process *process, struct mf_take *take, const struct mf_position *position);
enum mf_outcome mf_take_finish(struct mf_process *process, struct mf_take *take, unsigned flags);
// All of it, for a thread of a core or a host, with the process's own take. True if its view is made.
bool mf_take_still(struct mf_process *process, struct mf_tracked_thread *thread, const struct mf_position *position);
void mf_take_free(struct mf_take *take);

// What copying and finishing share.
bool mf_take_steps_through_ptrace(const struct mf_process *process, const struct mf_take *take);
struct mf_unwind_hooks mf_take_guide(const struct mf_process *process, const struct mf_take *take);
// Of a waiting thread that we have stopped, so that the next take need not.
void mf_take_keep_registers(struct mf_take *take);

// Makes the view of a thread whose stack cannot be had: one gap, or no frame if `reason` is NULL.
void mf_view_without_stack(struct mf_process *process, struct mf_tracked_thread *thread, enum mf_thread_state state,
			   const char *reason);
