// filter.h: hides the native frames that say nothing to someone who reads a Python stack.
#pragma once

#include "stack/merge.h"

// Marks frames as hidden, but never all frames.
void mf_filter(struct mf_merged_stack *stack);
