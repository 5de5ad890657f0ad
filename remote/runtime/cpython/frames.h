// frames.h: a thread's Python stack: the `copy`, `list_anchors` and `resolve` of the runtime table.
#pragma once

#include "runtime/cpython/chain.h"

void *mf_cpython_create_copy(void);
void mf_cpython_destroy_copy(void *opaque);
void mf_cpython_copy(struct mf_runtime *runtime, const struct mf_captured_thread *thread, struct mf_snapshot *snapshot,
		     void *ret);
void mf_cpython_list_anchors(struct mf_runtime *runtime, void *opaque, struct mf_anchors *ret);
bool mf_cpython_starts_coroutine(struct mf_runtime *runtime, void *opaque, const struct mf_frame_step *step);
mf_doubts mf_cpython_resolve(struct mf_runtime *runtime, const struct mf_captured_thread *thread,
			     struct mf_snapshot *snapshot, void *opaque, const struct mf_native_stack *native,
			     struct mf_python_stack *ret);
// Appends the chain to `ret`, within a generation of the codes.
mf_doubts mf_cpython_name_frames(struct mf_cpython *python, const struct mf_chain *chain, struct mf_snapshot *snapshot,
				 struct mf_python_stack *ret);
