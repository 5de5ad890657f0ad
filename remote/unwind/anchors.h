// anchors.h: finds the frame of the evaluator's call that holds an anchor, without unwinding to it.
#pragma once

#include "unwind/walker.h"

// The unwind hooks are asked for the anchors once in each walk.
const struct mf_anchors *mf_walk_anchors(const struct mf_walk *walk);
// Learns the distance from an anchor to its call's CFA. `stack` must have no gap.
void mf_learn_anchor_distance(struct mf_walk *walk, const struct mf_native_stack *stack);
// The CFA of the call that holds `anchor`; 0 if it cannot be found.
uint64_t mf_anchor_cfa(struct mf_walk *walk, uint64_t anchor);
// Gives the walk the register that `frame` counts its CFA from, if the frame is the evaluator's and has an anchor.
bool mf_find_evaluator_frame_pointer(struct mf_walk *walk, const struct mf_native_frame *frame);
