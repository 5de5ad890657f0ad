// thread_block.h: how the block of a thread's own variables starts. The rest differs from build to build.
#pragma once

// Offsets.
enum { MF_PYPY_THREAD_PREVIOUS = 16, MF_PYPY_THREAD_NEXT = 24, MF_PYPY_THREAD_FIELDS = 32 };
#define MF_PYPY_THREAD_READY 42 // in the first word
#define MF_PYPY_MAX_THREAD_SIZE 256
