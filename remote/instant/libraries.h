// libraries.h: checks that the extensions on a stack are the ones that we take them for. The mappings are listed
// seldom, and one library is often loaded just where another was. See elf/header_hash.h.
#pragma once

#include "instant/hints.h"
#include "instant/program.h"
#include "stack/merge.h"

// While the thread holds still: by the time of the check, a library may have gone and come back.
void mf_copy_library_headers(struct mf_hints *hints, struct mf_snapshot *snapshot);
// The same for the kernel's copy.
void mf_plan_library_headers(const struct mf_hints *hints, struct mf_plan *plan);
// Adds the headers of the libraries whose samples would be dropped if the kernel's copy lacked them.
void mf_remember_plugins(struct mf_program *program, struct mf_hints *hints);
// Gives MF_DOUBT_LIBRARY_REPLACED, MF_DOUBT_NEW_LIBRARY or neither. Headers that the snapshot lacks join the hints.
mf_doubts mf_check_libraries(struct mf_program *program, struct mf_hints *hints, struct mf_snapshot *snapshot,
			     const struct mf_merged_stack *merged);
