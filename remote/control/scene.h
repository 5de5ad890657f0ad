// scene.h: what breakpoints and steps have to work with during one call.
#pragma once

#include "runtime/runtime.h"

// A native frame, as its callee will return to it. A `pc` of 0 stands for none.
struct mf_return_site {
	uint64_t pc, sp;
};

struct mf_scene {
	struct mf_runtime *runtime; // NULL until one that we can control has started
	const struct mf_control_ops *ops;
	struct mf_target *target;
	struct mf_hooks hooks;
	struct mf_notices *notices;
	// Of the thread that met a trap, or that is to step.
	struct mf_position position;
	// Walks that thread's stack, for the innermost frame of the user's native code inside a Python frame.
	struct mf_return_site (*find_native_caller)(void *arg, uint64_t python_frame);
	void *arg;
};

// Why the program should stay stopped, if it should.
struct mf_halt {
	enum mf_stop_kind kind;
	const char *reason; // may be NULL
	struct mf_live_frame frame;
	// For a stop on a line. The instruction is one that has just run if the interpreter recorded no position for
	// it.
	uint32_t instruction;
	int unrecorded_line;   // that instruction's, if the frame's position is on another line
	bool may_record_first; // as in struct mf_flow
};

// `instruction` begins the line, and `recorded` is at the frame's position.
static inline struct mf_halt mf_halt_on_line(const struct mf_live_frame *frame, const struct mf_flow *flow,
					     uint32_t instruction, uint32_t recorded)
{
	int line = flow->list.items[instruction].line;
	bool is_recorded = recorded != MF_NOWHERE && flow->list.items[recorded].line == line;
	return (struct mf_halt){ MF_STOP_PYTHON,	NULL, *frame, instruction, is_recorded ? 0 : line,
				 flow->may_record_first };
}

// The reading of a frame fails only if the debugger can no longer read the process.
static inline bool mf_read_top_frame(const struct mf_scene *scene, struct mf_live_thread *thread,
				     struct mf_live_frame *frame)
{
	return scene->ops->read_thread(scene->runtime, scene->position.thread_pointer, thread) && thread->top &&
	       scene->ops->read_frame(scene->runtime, thread->top, frame);
}
