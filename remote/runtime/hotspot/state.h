// state.h: what we know of one JVM in the target, which the files of this folder share.
#pragma once

#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/evidence.h"
#include "runtime/hotspot/threads.h"
#include "runtime/runtime.h"

struct mf_jvm {
	struct mf_runtime runtime;
	struct mf_target *target;
	struct mf_pool *strings;
	struct mf_jvm_layout layout;
	struct mf_code_cache code_cache;
	struct mf_jvm_threads threads;

	// Each record is checked against the target once after each instant.
	uint64_t instants;
	struct mf_witnessing witnessing;
	struct mf_map methods, blobs;	// by address; they own their records
	struct mf_map blobs_by_segment; // where to look first
	bool met_replaced_code;		// since the unwinder was last told
};
