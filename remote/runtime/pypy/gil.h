// gil.h: finds PyPy's GIL, for which the stripped library has no symbol.
#pragma once

#include "runtime/pypy/segment.h"

// Found in the code of the function at `startup`, which takes the GIL. 0 if the GIL was not found.
uint64_t mf_pypy_find_gil(struct mf_pypy_segment *segment, uint64_t startup);
