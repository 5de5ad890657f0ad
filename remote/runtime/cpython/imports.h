// imports.h: shows importlib's frames as "import NAME".
//
// Every import of a module that is not yet loaded passes through importlib's function _find_and_load, whose first
// argument is the module's full name. Each call of it becomes one frame, and importlib's other frames are wrappers.
// A thread that finds the module half loaded by another waits in _lock_unlock_module, which has the same argument.
#pragma once

#include "runtime/cpython/objects.h"
#include "runtime/runtime.h"

#define MF_IMPORT_FUNCTION "_find_and_load"
#define MF_IMPORT_WAIT_FUNCTION "_lock_unlock_module"

enum mf_import_part { MF_NOT_IMPORTLIB, MF_IMPORT_HELPER, MF_IMPORT_ITSELF, MF_IMPORT_WAIT };

// Whether the function's first argument is the module's name.
static inline bool mf_import_has_name(enum mf_import_part part)
{
	return part == MF_IMPORT_ITSELF || part == MF_IMPORT_WAIT;
}

enum mf_import_part mf_import_part_of(const char *function, const char *file);
// With the thread held: draws the name that a frame of either function has into the snapshot.
void mf_import_copy_name(struct mf_heap heap, uint64_t frame);
// For such a frame. NULL when memory runs out.
const struct mf_readable *mf_import_name(struct mf_heap heap, struct mf_pool *strings, uint64_t frame);
// A run of importlib's frames that has no name, as under importlib.reload, gets a plain "import".
void mf_import_name_other_runs(struct mf_pool *strings, struct mf_python_frame *frames, size_t count);
