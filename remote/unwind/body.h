// body.h: the frame of a large function between its prologue and its epilogue, for when the pc is not known.
#pragma once

#include "unwind/walker.h"

struct mf_body {
	uint64_t address;
	const struct mf_rule *rule;    // at that address; NULL if none was found
	mf_register_mask always_saved; // a compiler may save a register only on the paths that use it
};

struct mf_body mf_probe_body(struct mf_walker *walker, struct mf_span function);
