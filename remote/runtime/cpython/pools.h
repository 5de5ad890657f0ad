// pools.h: CPython's allocator keeps small objects in pools, each for one size, which the pool's header gives. A search
// for the instances of a few types can pass over all other pools.
#pragma once

#include "runtime/cpython/objects.h"
#include "target/scan.h"

// `types` has the types as its keys, and those with instances below `least_size` are left out. `specimen` is any small
// object: if that is in no pool, the target uses another allocator, and the sieve lets everything through.
struct mf_sieve mf_sieve_for_instances(struct mf_heap heap, const struct mf_map *types, uint64_t specimen,
				       uint64_t least_size);
