#include "runtime/pypy/jitframe.h"

// x0 to x13 have the first slots, and x19 and x20 the next two.
enum { LOW_REGISTERS = 14, SAVED_REGISTERS = 2 };

const uint64_t mf_pypy_trace_frame_size = 80;

bool mf_pypy_register_of_slot(unsigned slot, unsigned *ret)
{
	*ret = slot < LOW_REGISTERS ? slot : MF_X19 + (slot - LOW_REGISTERS);
	return slot < LOW_REGISTERS + SAVED_REGISTERS;
}
