// cells.h: the cells of IPython and Jupyter, whose code has the name of a file that does not exist.
//
// IPython notes each such name with the cell's number, and puts the cell's lines into linecache. Both are read from
// the target's present memory, after the thread has been released.
#pragma once

#include "runtime/cpython/state.h"

// "Cell In[3]", or NULL if IPython has no record of `file`. Both are in the runtime's string pool.
const char *mf_cell_title(struct mf_cpython *python, const char *file);
// The runtime's `read_source`, for a title that mf_cell_title has given.
bool mf_cpython_read_cell(struct mf_runtime *runtime, const char *title, char **ret);
void mf_cells_free(struct mf_cells *cells);
