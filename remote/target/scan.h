// scan.h: searches the target's heap for pointers, where no list leads to what we want.
#pragma once

#include "base/map.h"
#include "target/target.h"

// Calls `found` with the address of each word in private memory whose value is a key of `wanted`. Pages that the target
// has never touched are skipped, if /proc tells which they are.
void mf_scan_heap(struct mf_target *target, const struct mf_map *wanted, void (*found)(uint64_t address, void *arg),
		  void *arg);
