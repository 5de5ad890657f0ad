#include "runtime/pypy/startup.h"

#include "target/x86_64/code.h"

// lock cmpxchg %rdx,rpy_fastgil(%rip)
#define TAKE_GIL "f0 48 0f b1 .. .. .. .. .."

uint64_t mf_pypy_find_gil(struct mf_pypy_segment *segment, uint64_t startup)
{
	struct mf_code_excerpt code;
	mf_code_excerpt_read(&code, &segment->memory, startup);
	for (uint64_t at = startup; at < code.span.end; at++) {
		uint64_t gil = mf_code_operand(&code, at, TAKE_GIL);
		if (mf_span_holds(segment->bss, gil))
			return gil;
	}
	return 0;
}

// The builds for this CPU leave the blocks to the compiler.
uint64_t mf_pypy_find_thread_size(struct mf_pypy_segment *segment, uint64_t startup)
{
	return 0;
}
