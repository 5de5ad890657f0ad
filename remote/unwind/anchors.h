// anchors.h: finds the frame of the evaluator's call that holds an anchor, without unwinding to it.
#pragma once

#include "unwind/walker.h"

// At the start of a walk.
void mf_forget_anchors(const struct mf_walk *walk);
// Of the runtime whose hook has that index. The hook is asked once in each walk, unless its anchors may grow.
struct mf_anchoring *mf_walk_anchoring(const struct mf_walk *walk, size_t index);
// Of the runtime whose evaluator has code at `address`; NULL if there is none.
const struct mf_anchoring *mf_anchoring_of_code(const struct mf_walk *walk, uint64_t address);
// Learns the distance from an anchor to its call's CFA, where it is not yet known. `stack` must have no gap.
void mf_learn_anchor_distances(struct mf_walk *walk, const struct mf_native_stack *stack);
// The CFA of the call that holds `anchor`; 0 if it cannot be found.
uint64_t mf_anchor_cfa(struct mf_walk *walk, const struct mf_anchoring *anchoring, uint64_t anchor);
// Gives the walk the register that `frame` counts its CFA from, if the frame is the evaluator's and has an anchor.
bool mf_find_evaluator_frame_pointer(struct mf_walk *walk, const struct mf_native_frame *frame);
