// host_result.h: what a handle keeps of its last answers to a debugger.
#pragma once

#include "instant/instant.h"

// A zeroed one is valid.
struct mf_host_result {
	// Of the last walk.
	struct mf_host_stack stack;
	MF_VEC(struct mf_host_frame) frames;
	MF_VEC(const struct mf_host_frame *) pointers;
	MF_VEC(struct mf_host_registers) callers;
	// Of the last call for a frame's variables.
	struct mf_pool texts;
	struct mf_snapshot memory; // a cache, until the next refresh
	struct mf_inspection inspection;
};

// From an instant that has been interpreted. False when memory runs out.
bool mf_host_result_set_stack(struct mf_host_result *result, const struct mf_instant *instant);
void mf_host_result_free(struct mf_host_result *result);
