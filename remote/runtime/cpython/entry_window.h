// entry_window.h: on entry, the evaluator of 3.11 and 3.12 publishes its _PyCFrame before filling it in. A thread
// stopped just then shows old stack contents, which can pass for frames.
#pragma once

#include "runtime/cpython/chain.h"

// The stores that fill in the _PyCFrame come before the evaluator's first branch. Other code may be
// laid out this early too.
#define MF_MAX_PROLOGUE_LENGTH 1024

// Walks `chain` again from the next older call of the evaluator, if the chain's top cannot be trusted.
mf_doubts mf_repair_entry_window(struct mf_chain *chain, struct mf_cpython *python,
				 const struct mf_captured_thread *thread, struct mf_snapshot *snapshot,
				 const struct mf_native_stack *native);
