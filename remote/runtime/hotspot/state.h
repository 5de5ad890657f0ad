// state.h: what we know of one JVM in the target, which the files of this folder share.
#pragma once

#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/evidence.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/unloading.h"
#include "runtime/runtime.h"

struct mf_jvm {
	struct mf_runtime runtime;
	struct mf_target *target;
	struct mf_pool *strings;
	struct mf_jvm_layout layout;
	struct mf_code_cache code_cache;
	struct mf_jvm_threads threads;
	struct mf_snapshot present;

	// Each record is checked against the target once after each instant.
	uint64_t instants;
	struct mf_witnessing witnessing;
	struct mf_map methods, blobs;	// by address; they own their records
	struct mf_map blobs_by_segment; // where to look first
	// A record that may have taken another's place is sure only for instants after some time.
	uint64_t sure_after; // the latest such time of the records that were used since this was cleared
	struct mf_jvm_unloading unloading;
};

// For what changes all the time. An earlier reader of this kind comes to read the present too.
static inline struct mf_jvm_reader mf_jvm_read_present(struct mf_jvm *jvm)
{
	mf_snapshot_cache_present(&jvm->present, jvm->target);
	return (struct mf_jvm_reader){ &jvm->layout, &jvm->present, false };
}
