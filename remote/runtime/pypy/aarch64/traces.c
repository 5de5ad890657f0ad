#include "runtime/pypy/traces.h"

#include "runtime/pypy/gil.h"
#include "runtime/pypy/jitframe.h"

const uint64_t mf_pypy_trace_frame_size = 0;

bool mf_pypy_register_of_slot(unsigned slot, unsigned *ret)
{
	return false;
}

uint64_t mf_pypy_find_gil(struct mf_pypy_segment *segment, uint64_t startup)
{
	return 0;
}

bool mf_pypy_survey_block(struct mf_pypy_block *block, struct mf_target *target)
{
	return false;
}

struct mf_pypy_values mf_pypy_find_values(struct mf_pypy_heap *heap, const struct mf_registers *registers,
					  uint64_t base)
{
	return (struct mf_pypy_values){ 0 };
}

enum mf_unwind_status mf_pypy_step_trace(const struct mf_frame_step *step, uint64_t base)
{
	return MF_UNWIND_NO_INFO;
}
