// python_heap.h: a CPython heap with an object of every kind that we can show, as a seed.
#pragma once

#include "runtime/cpython/layout.h"
#include "seed.h"

// The heap starts with this.
struct python_roots {
	uint64_t version; // an index for python_layout
	uint64_t frame, coroutine;
};

#define PYTHON_VERSIONS 11

struct mf_cpython_layout python_layout(size_t version);
void seed_add_python_heap(struct seed *seed, size_t version);
