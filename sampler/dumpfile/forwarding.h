// forwarding.h: writes JSON dumps so that they survive a launcher, which mixes the output of its tasks.
// Without the user's asking, only a run with --match or --all-python differs under a launcher. What 0.1.0 could do
// stays as programs know it.
#pragma once

#include "common/shared_options.h"

#include <stdio.h>

// Writes a dump's line to the standard output, plain or in pieces. Leaves a failure in the stream's error flag.
void forwarding_write(const struct shared_options *options, const char *text, size_t size);
// Whether a status of failure would make the launcher kill the other hosts' tasks, and so lose their dumps.
bool forwarding_forbids_failure(const struct shared_options *options);
