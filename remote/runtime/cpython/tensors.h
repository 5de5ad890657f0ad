// tensors.h: the shape, dtype and device of a PyTorch tensor.
#pragma once

#include "runtime/cpython/scalars.h"

// False unless what we read passes its checks: the layout is PyTorch's own affair, and changes between its versions.
bool mf_repr_tensor(struct mf_objects objects, uint64_t tensor, struct mf_spelling *out);
