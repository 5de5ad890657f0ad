// codes.h: the names and line tables of code objects, remembered by id. PyPy never uses an id twice.
#pragma once

#include "base/pool.h"
#include "runtime/pypy/heap.h"

// Positions in the bytecode.
#define MF_PYPY_NO_POSITION INT64_MIN
#define MF_PYPY_NOT_STARTED (-1)

struct mf_pypy_code {
	uint64_t id; // some built-in code has no id, and goes by its address, which is fixed
	const char *function, *file;
	bool hidden; // from tracebacks too
	int first_line;
	int64_t last_position;
	int last_line;
	enum mf_line_style line_style;
	size_t table_size;
	unsigned char table[];
};

struct mf_pypy_codes {
	struct mf_pool *strings;
	struct mf_map by_id;
	uint64_t learned; // rises whenever something from the heap is kept, here or in a block
};

// These give NULL if the code object cannot be read. mf_pypy_code_with_id may have to search all code objects.
struct mf_pypy_code *mf_pypy_code_at(struct mf_pypy_codes *codes, struct mf_pypy_heap *heap, uint64_t object);
struct mf_pypy_code *mf_pypy_code_with_id(struct mf_pypy_codes *codes, struct mf_pypy_heap *heap, uint64_t id);
// 0 if the line is not known.
int mf_pypy_code_line(struct mf_pypy_code *code, int64_t position);
void mf_pypy_codes_forget(struct mf_pypy_codes *codes);
