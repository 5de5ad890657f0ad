// copy.h: what the BPF program has copied of one thread at one instant.
#pragma once

#include "arch/registers.h"
#include "kernel/protocol.h"
#include "target/snapshot.h"

struct mf_copy {
	struct mf_copy *next;
	size_t size;
	uint64_t caller; // 0, or the thread pointer of a caller that was cut off a copy; see callers.h
	uint64_t pieces[];
};

struct mf_thread_facts *mf_copy_facts(struct mf_copy *copy);
// The thread is taken to be running, in a system call or not.
struct mf_position mf_position_from_facts(const struct mf_thread_facts *facts);
// Leaves the snapshot closed. It refers to the copy, which must outlive its use.
void mf_copy_fill_snapshot(struct mf_copy *copy, struct mf_target *target, struct mf_snapshot *snapshot);
// Frees the copy and those after it.
void mf_copies_free(struct mf_copy *first);
