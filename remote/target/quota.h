// quota.h: the CPU quota of our own control group. When that runs out during a stop, the target waits with us.
#pragma once

#include <stdbool.h>

// Whether our group, or one above it, has ever been held back for its quota.
bool mf_own_cpu_quota_has_run_out(void);
