// readable.h: the readable name of a Python frame, as a value that sites can compare by its address.
#pragma once

#include "base/pool.h"
#include "mixedframes.h"

// The texts are in the pool already. NULL when memory runs out, or has done so for `function`.
static inline const struct mf_readable *mf_pool_readable(struct mf_pool *strings, const char *function,
							 const char *file, int line)
{
	struct mf_readable readable;
	memset(&readable, 0, sizeof readable); // the pool compares the padding too
	readable.function = function;
	readable.file = file;
	readable.line = line;
	return function ? mf_pool_bytes(strings, &readable, sizeof readable) : NULL;
}
