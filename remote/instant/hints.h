// hints.h: what a thread's earlier instants have taught us about which memory its next one will need.
//
// Hints only save time. An instant that was copied by wrong hints gets a doubt, and corrects them.
#pragma once

#include "target/native_stack.h"
#include "target/snapshot.h"

// The headers of any more extensions on one stack are checked just after the stop, and not in its snapshot.
#define MF_REMEMBERED_HEADERS 4

struct mf_remembered_header {
	uint64_t address;  // 0 for none
	unsigned absences; // snapshots in a row that found nothing there
};

// A zeroed one knows nothing.
struct mf_hints {
	struct mf_forecast forecast;
	struct mf_span known_stack; // where the thread's stack has been, up to its outermost frame
	bool leaves_known_stack;    // copying only that has proved too little
	struct mf_span far_stack;   // the stretch of stack that was missing then
	struct mf_remembered_header headers[MF_REMEMBERED_HEADERS]; // of extensions lately on the stack
	size_t headers_seen;
};

// From a walk that reached the root.
void mf_hints_learn_stack(struct mf_hints *hints, const struct mf_target *target, const struct mf_native_stack *native);
// From a walk that started at `sp`, and needed more than `snapshot` has.
void mf_hints_learn_far_stack(struct mf_hints *hints, const struct mf_snapshot *snapshot, uint64_t sp);
void mf_hints_free(struct mf_hints *hints);
