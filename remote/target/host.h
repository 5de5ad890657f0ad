// host.h: a debugger's target, which the debugger (the host) reads for us.
#pragma once

#include "target/frozen.h"

// NULL when memory runs out.
struct mf_frozen *mf_host_target_create(const struct mf_host *host, struct mf_notices *notices);

typedef uint64_t (*mf_host_search)(void *arg, uint64_t address, size_t size, uint64_t word);

// See mf_host_set_search.
void mf_host_target_set_search(struct mf_frozen *frozen, mf_host_search search);
