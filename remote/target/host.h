// host.h: a debugger's target, which the debugger (the host) reads for us.
#pragma once

#include "target/frozen.h"

// NULL when memory runs out.
struct mf_frozen *mf_host_target_create(const struct mf_host *host, struct mf_notices *notices);
void mf_host_target_set_search(struct mf_frozen *frozen, mf_host_search search);
