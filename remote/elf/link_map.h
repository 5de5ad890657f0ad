// link_map.h: the dynamic linker's list of what it has loaded, which it keeps for debuggers.
#pragma once

#include "elf/modules.h"

// The address of the program's .dynamic, or 0.
uint64_t mf_find_programs_dynamic(struct mf_target *target, struct mf_module *linker);
// The executable comes first, and then the libraries as they were loaded. Those that the list lacks, as it does after
// dlmopen, come last and in no order.
bool mf_is_loaded_before(struct mf_modules *modules, struct mf_module *module, struct mf_module *other);
