// code_search.h: finds code objects. No list has them all, so the heap is searched for them.
#pragma once

#include "runtime/cpython/state.h"

// Those of struct mf_control_ops.
uint64_t mf_cpython_identify_code(struct mf_runtime *runtime, uint64_t code);
void mf_cpython_list_codes(struct mf_runtime *runtime, uint64_t root, struct mf_code_visitor visitor);
