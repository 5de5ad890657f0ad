// moved_code.h: some programs copy their code to huge pages, and map those over the original. The code keeps its
// addresses, and so its names and unwind information, but the list of mappings no longer says where it came from.
#pragma once

#include "target/target.h"

// Rewrites the mappings of such code as they were before the move.
void mf_restore_moved_code(struct mf_target *target, struct mf_mappings *mappings);
