// pprof_heading.h: writes what pprof has no place for, apart from what belongs to a frame or a stack.
#pragma once

#include "formats/pprof_stream.h"
#include "profile/profile.h"

// The heading, the statistics, the warnings, the processes and the threads.
void pprof_put_heading(struct pprof_stream *stream, const struct profile *profile);
