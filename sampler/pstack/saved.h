// saved.h: shows the dumps in the files of --from.
#pragma once

#include "dump/options.h"

// False if a file or a dump could not be read.
bool saved_show(const struct options *options);
