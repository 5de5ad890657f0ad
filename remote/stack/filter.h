// filter.h: hides the native frames that say nothing to someone who reads a Python stack.
#pragma once

#include "stack/merge.h"

// Fills in what the filter needs to know of a native site in a module. `runtime` may be NULL.
void mf_filter_classify(struct mf_site_record *site, struct mf_modules *modules, struct mf_runtime *runtime);
// Marks frames as hidden, but never all.
void mf_filter(struct mf_merged_stack *stack);
