// orphans.h: thread states whose threads a fork has left behind.
//
// When C code forks, CPython keeps listing the parent's other threads. The C library then gives their descriptors and
// stacks to new threads, to which their states seem to belong. The thread that forked is the child's main thread, and
// its state is its own.
#pragma once

#include "runtime/cpython/chain.h"

// From 3.11, which records the kernel's id of each state's thread.
bool mf_is_orphan_by_id(struct mf_heap heap, const struct mf_tstate *tstate, const struct mf_captured_thread *thread);
// To 3.10, for a chain that there is a reason to doubt: whether the thread's stack lacks one of its frames.
bool mf_is_orphan_by_stack(struct mf_heap heap, const struct mf_chain *chain, const struct mf_captured_thread *thread);
