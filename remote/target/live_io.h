// live_io.h: the target table of a running process: its memory, mappings and files.
#pragma once

#include "target/live.h"
#include "target/procfs.h"

extern const struct mf_target_ops mf_live_ops;

// Gives 0 if we may call process_vm_readv and ptrace, else an errno value.
int mf_live_probe_calls(const struct mf_live *live);
