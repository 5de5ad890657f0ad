#include "runtime/pypy/jitframe.h"

#include "base/util.h"

const uint64_t mf_pypy_trace_frame_size = 192;

bool mf_pypy_register_of_slot(unsigned slot, unsigned *ret)
{
	static const uint8_t registers[] = { MF_RCX, MF_RAX, MF_RDX, MF_RBX, MF_RSI, MF_RDI, MF_R8,
					     MF_R9,  MF_R10, MF_R12, MF_R13, MF_R14, MF_R15 };
	if (slot >= MF_COUNT(registers))
		return false;
	*ret = registers[slot];
	return true;
}
