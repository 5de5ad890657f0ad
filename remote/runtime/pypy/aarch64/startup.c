#include "runtime/pypy/startup.h"

#include "runtime/pypy/thread_block.h"
#include "target/aarch64/code.h"

// None of the functions that are read here is longer.
#define MAX_FUNCTION_SIZE (64 * MF_INSTRUCTION_SIZE)

// stlr xzr, [base], which releases the GIL
#define RELEASE UINT32_C(0xc89ffc1f)
#define BASE_SHIFT 5
#define BASE_MASK (UINT32_C(31) << BASE_SHIFT)

uint64_t mf_pypy_find_gil(struct mf_pypy_segment *segment, uint64_t startup)
{
	struct mf_code_copy code =
		mf_copy_code(segment->memory.target, (struct mf_span){ startup, startup + MAX_FUNCTION_SIZE });
	uint64_t gil = 0;
	for (uint64_t at = code.span.start; !gil && at < code.span.end; at += MF_INSTRUCTION_SIZE) {
		uint32_t instruction = (uint32_t)mf_load_int32(code.bytes + (at - startup));
		if ((instruction & ~BASE_MASK) == RELEASE)
			gil = mf_address_in_register(&code, at, (instruction & BASE_MASK) >> BASE_SHIFT);
	}
	free(code.bytes);
	return mf_span_holds(segment->bss, gil) ? gil : 0;
}

// The function that makes a block passes its size to the allocator, and then marks the block as ready.
static uint64_t size_of_block_made_by(struct mf_snapshot *code, uint64_t function)
{
	uint64_t size = 0;
	for (uint64_t at = function; at - function < MAX_FUNCTION_SIZE; at += MF_INSTRUCTION_SIZE) {
		struct mf_decoded next = mf_decode_at(code, at);
		if (next.operation == MF_OP_RETURN)
			break;
		if (next.operation == MF_OP_CONSTANT && next.value == MF_PYPY_THREAD_READY)
			return size;
		if (next.operation == MF_OP_CONSTANT && next.value > MF_PYPY_THREAD_FIELDS && !size)
			size = (uint64_t)next.value;
	}
	return 0;
}

// Moves `at` past the next direct call in the function. Gives the callee, or 0 if no call is left.
static uint64_t next_callee(struct mf_snapshot *code, uint64_t function, uint64_t *at)
{
	while (*at - function < MAX_FUNCTION_SIZE) {
		struct mf_decoded next = mf_decode_at(code, *at);
		*at += MF_INSTRUCTION_SIZE;
		if (next.operation == MF_OP_CALL)
			return (uint64_t)next.value;
	}
	return 0;
}

// The first call prepares for threads, and one of its own calls makes the first block.
uint64_t mf_pypy_find_thread_size(struct mf_pypy_segment *segment, uint64_t startup)
{
	uint64_t at = startup;
	uint64_t prepare = next_callee(&segment->memory, startup, &at);
	uint64_t size = 0;
	at = prepare;
	for (uint64_t callee; !size && (callee = next_callee(&segment->memory, prepare, &at));)
		size = size_of_block_made_by(&segment->memory, callee);
	return size;
}
