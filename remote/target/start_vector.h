// start_vector.h: what the kernel told a live process's program at its start, in the auxiliary vector.
#pragma once

#include "target/live.h"

// An address that is not known is 0.
struct mf_start_vector {
	uint64_t entry_point;
	uint64_t random_bytes;
	bool is_unfinished; // the process is in the middle of an exec
};

struct mf_start_vector mf_read_start_vector(struct mf_live *live);
