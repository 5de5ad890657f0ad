// thread.h: what we remember of a thread from one attempt at its stack to the next.
#pragma once

#include "capture/cpu_share.h"
#include "capture/habits.h"
#include "capture/kept_registers.h"
#include "capture/last_stop.h"
#include "stack/stack.h"
#include "target/proc_thread.h"

struct mf_tracked_thread {
	struct mf_proc_thread proc;
	struct mf_cpu_share cpu_share;
	struct mf_habits habits;

	// At the last look.
	struct mf_activity activity;
	bool was_waiting, has_ended;

	// Of a thread that slept when the dump began; 0 otherwise. It need not be read again until the thread has run.
	char early_state;
	struct mf_activity early_activity;

	struct mf_stack stack;	     // the last one
	uint64_t stack_generation;   // the program's, if the stack is of the wait that the last look saw; else 0
	struct mf_position position; // at the last instant
	uint64_t instants;	     // how many there have been

	struct mf_hints hints;
	struct mf_kept_registers kept;
	struct mf_last_stop last_stop;
	// After a stop that never came: no other is asked for until then, or until the thread has run its own code.
	uint64_t unresponsive_until, user_time;
};

// `live` is NULL for a thread of a frozen target.
void mf_thread_init(struct mf_tracked_thread *thread, struct mf_live *live, pid_t tid);
void mf_thread_deinit(struct mf_tracked_thread *thread);

static inline bool mf_thread_stack_is_current(const struct mf_tracked_thread *thread, const struct mf_program *program)
{
	return thread->stack_generation == program->generation;
}

// Gives the thread a stack of one gap, or of no frame if `reason` is NULL.
void mf_thread_lose_stack(struct mf_tracked_thread *thread, struct mf_program *program, enum mf_thread_state state,
			  const char *reason);

enum mf_look {
	MF_LOOK_UNCHANGED, // the thread waits where it did at the last look
	MF_LOOK_WAITING,
	MF_LOOK_RUNNING,
	MF_LOOK_NO_STACK,
	MF_LOOK_GONE,
};

// Asks /proc what the thread is doing. With `needs_position` the answer is never MF_LOOK_UNCHANGED. Fills `ret` for
// MF_LOOK_WAITING.
enum mf_look mf_thread_look(struct mf_tracked_thread *thread, bool needs_position, struct mf_position *ret);
// Since the last look.
bool mf_thread_has_run(struct mf_tracked_thread *thread);
// Whether a stop would leave a thread that waits at `position` none the wiser, even if it woke just before.
bool mf_thread_may_stop_in_wait(const struct mf_tracked_thread *thread, const struct mf_position *position);
