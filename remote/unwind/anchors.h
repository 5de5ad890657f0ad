// anchors.h: finds the frame of the evaluator's call that holds an anchor, without unwinding to it.
#pragma once

#include "unwind/walker.h"

// The hooks is asked once in each walk.
const struct mf_anchors *mf_walk_anchors(const struct mf_walk *walk);
// From a stack that has no gap.
void mf_learn_anchor_distance(struct mf_walk *walk, const struct mf_native_stack *stack);
// 0 if it cannot be found.
uint64_t mf_anchor_cfa(struct mf_walk *walk, uint64_t anchor);
// Gives the walk the register that `frame` counts its CFA from, if that is the evaluator's and has an anchor.
bool mf_find_evaluator_frame_pointer(struct mf_walk *walk, const struct mf_native_frame *frame);
