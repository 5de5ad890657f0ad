// replay.h: --from: shows saved profiles in place of a recording.
#pragma once

#include "record/options.h"

// False after a failure, for which a message has been printed.
bool replay(const struct options *options);
