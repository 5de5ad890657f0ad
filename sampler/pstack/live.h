// live.h: dumps running processes, or a core, and shows the dumps.
#pragma once

#include "dump/options.h"

// False if a process that the user asked for could not be inspected.
bool live_show(const struct options *options);
