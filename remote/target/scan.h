// scan.h: searches the target's heap for pointers, where no list leads to what we want.
#pragma once

#include "base/map.h"
#include "target/target.h"

// Calls `found` with the address of each word in private memory whose value is a key of `wanted`. `thread_directory` is
// /proc/PID/task, or -1: with it, pages that the target has never touched are left so.
void mf_scan_heap(struct mf_target *target, int thread_directory, const struct mf_map *wanted,
		  void (*found)(uint64_t address, void *arg), void *arg);
