// libraries.h: checks that the extensions on a stack are the ones that we take them for. The mappings are listed
// seldom, and one library is often loaded just where another was.
#pragma once

#include "stack/take.h"

// While the thread is held: by the time of the check, a library may have gone and come back.
void mf_copy_library_starts(struct mf_take *take);
// Once the stack is merged.
bool mf_libraries_were_in_place(struct mf_process *process, struct mf_take *take);
