// dump.h: every thread at one moment, with a diagnosis.
#pragma once

#include "process/process.h"

// Of a core or a host. `tid` is 0 for all threads. The result is the round's sample.
struct mf_error *mf_dump_frozen(struct mf_process *process, pid_t tid, const struct mf_core_thread *threads,
				size_t count);
