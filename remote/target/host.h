// host.h: a debugger's target, which it reads for us.
#pragma once

#include "target/still.h"

// NULL when memory runs out.
struct mf_still *mf_host_target_create(const struct mf_host *host, struct mf_notices *notices);
