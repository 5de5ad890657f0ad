// core_dump.h: the threads of a core file.
#pragma once

#include "stack/process.h"

// As mf_process_dump.
struct mf_error *mf_dump_core(struct mf_process *process, pid_t tid, const struct mf_sample **ret);
