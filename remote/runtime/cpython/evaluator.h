// evaluator.h: which code is CPython's bytecode evaluator. A zeroed mf_evaluator knows no code yet.
#pragma once

#include "runtime/cpython/function_parts.h"

struct mf_evaluator {
	mf_function_parts parts;
	// In a build that tail-calls, each bytecode has a function of its own, a handler, and the evaluator only calls
	// the first. This is then the file that has them, and else NULL.
	const struct mf_file *handlers;
};

// Adds `code`, which is a part of the evaluator, and the other parts.
void mf_evaluator_add(struct mf_evaluator *evaluator, struct mf_module *module, struct mf_span code);
// The part that holds `address`, or NULL.
const struct mf_span *mf_evaluator_find(const struct mf_evaluator *evaluator, uint64_t address);
