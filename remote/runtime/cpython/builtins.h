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

// The interpreter's file, or one that may be an extension of it.
struct mf_python_file {
	struct mf_file *file;
	unsigned version;
	bool is_interpreter;
};

// For the code at `address`. Addresses are the file's own.
struct mf_builtin mf_find_builtin(struct mf_python_file source, uint64_t address, struct mf_pool *strings);
// Whether a table of the file points to the function at `start`, under whatever names.
bool mf_is_builtin(struct mf_python_file source, uint64_t start);
