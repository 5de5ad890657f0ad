// startup.h: what only PyPy's code tells, as the stripped library has no symbol for it.
// `startup` is the address of rpython_startup_code, which sets up the first thread and takes the GIL.
#pragma once

#include "runtime/pypy/segment.h"

// 0 if the GIL was not found.
uint64_t mf_pypy_find_gil(struct mf_pypy_segment *segment, uint64_t startup);
// The size of a thread's block, in a build that allocates the blocks and so has no segment for them; 0 if not found.
uint64_t mf_pypy_find_thread_size(struct mf_pypy_segment *segment, uint64_t startup);
