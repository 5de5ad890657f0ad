// cell_files.h: the names that IPython and ipykernel give to the code of a cell.
#pragma once

#include "base/util.h"

// The cell's number follows.
#define MF_NUMBERED_CELL_PREFIX "<ipython-input-"

static inline bool mf_may_be_cell(const char *file)
{
	return mf_starts_with(file, MF_NUMBERED_CELL_PREFIX) || strstr(file, "/ipykernel_");
}
