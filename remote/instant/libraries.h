// libraries.h: checks that the extensions on a stack are the ones that we take them for. The mappings are listed
// seldom, and one library is often loaded just where another was.
#pragma once

#include "instant/instant.h"

// While the thread is held: by the time of the check, a library may have gone and come back.
void mf_copy_library_starts(struct mf_take *take);

// From best to worst.
enum mf_library_check {
	MF_LIBRARIES_IN_PLACE,
	MF_LIBRARIES_NEW, // in place now, but one was met for the first time, and the snapshot lacks its start
	MF_LIBRARIES_REPLACED,
};

// Once the stack is merged.
enum mf_library_check mf_check_libraries(struct mf_process *process, struct mf_take *take);
