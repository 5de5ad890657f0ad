// dumped_frames.h: a dump's frames, found again in a thread that may have run on, and what their code refers to.
#pragma once

#include "runtime/cpython/task_walk.h"

struct mf_dumped_frame {
	uint64_t address, code;
	int64_t position, position_in_dump;
};
typedef MF_VEC(struct mf_dumped_frame) mf_dumped_frames;

// Appends the frames that the thread had in the dump and still has, innermost first. It overwrites the walk's chain.
void mf_list_dumped_frames(struct mf_task_walk *walk, const struct mf_dumped_thread *thread, mf_dumped_frames *ret);

uint64_t mf_frame_globals(struct mf_heap heap, uint64_t frame);
// The first argument, which in a method is `self`.
uint64_t mf_frame_self(struct mf_objects objects, uint64_t frame);
// The tuple co_names: the globals and attributes that the code uses.
uint64_t mf_code_names(struct mf_heap heap, uint64_t code);
// If the frame is of a Condition's `wait`, that Condition; else 0.
uint64_t mf_condition_waited_on(struct mf_objects objects, const struct mf_dumped_frame *frame);
uint64_t mf_condition_lock(struct mf_heap heap, uint64_t condition);
bool mf_is_condition(struct mf_heap heap, uint64_t object);
// The object of C that one of multiprocessing's locks or semaphores wraps; for any other object, that object.
uint64_t mf_unwrap_semlock(struct mf_heap heap, uint64_t object);
