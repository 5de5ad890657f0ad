// builtins.h: what Python calls a C function: "zlib.compress", "lock.acquire", "dict.__getitem__".
#pragma once

#include "base/pool.h"
#include "elf/file.h"

struct mf_builtin {
	// NULL unless a table of the file points to the function, and all that do agree on what it is.
	const char *name;
	uint64_t function; // its start, which a cold part lies far from
	bool lacks_owner;  // the name is bare, since the function's module or type is not known
};

// For the code at `address`, in a file that was built for this version of CPython. Addresses are the file's own.
struct mf_builtin mf_find_builtin(unsigned version, struct mf_file *file, uint64_t address, struct mf_pool *strings);
