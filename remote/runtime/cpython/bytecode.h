// bytecode.h: decodes a code object's instructions, as they are now, with their lines and handlers.
#pragma once

#include "runtime/cpython/objects.h"
#include "runtime/flow.h"

// To 3.10: where the code object points to the bytes object that has its bytecode.
static inline uint64_t mf_bytecode_field(const struct mf_cpython_layout *layout, uint64_t code)
{
	enum { BYTECODE_BEFORE_VARNAMES = 24 };
	return code + layout->code.names - BYTECODE_BEFORE_VARNAMES;
}

// Where it points to co_names. The pointer to co_consts comes just before.
static inline uint64_t mf_code_names_field(const struct mf_cpython_layout *layout, uint64_t code)
{
	return code + (layout->frame_style == MF_FRAMES_OBJECTS ? layout->code.names - MF_WORD :
								  layout->code.flags - 2 * MF_WORD);
}

// The code object's first copy of its bytecode.
uint64_t mf_bytecode_of(struct mf_heap heap, uint64_t code);

// From 3.11. All are counted in units, but for the depth, which is how many values stay on the stack.
struct mf_handler {
	uint64_t start, length, target, depth;
};

// Empty if it cannot be read.
struct mf_span mf_exception_table(struct mf_heap heap, uint64_t code);
// Takes the next entry off the rest of such a table. False at its end.
bool mf_next_handler(struct mf_heap heap, struct mf_span *rest, struct mf_handler *ret);

// Gives NULL, or why the bytecode cannot be understood.
const char *mf_decode_bytecode(struct mf_heap heap, uint64_t code, uint64_t bytecode, struct mf_flow *ret);
