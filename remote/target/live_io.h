// live_io.h: the target table of a running process: its memory, mappings and files.
#pragma once

#include "target/live.h"
#include "target/procfs.h"

extern const struct mf_target_ops mf_live_ops;

// These give 0 if we may call process_vm_readv on the process, and ptrace at all; else an errno value.
int mf_live_probe_reading(const struct mf_live *live);
int mf_live_probe_tracing(const struct mf_live *live);
