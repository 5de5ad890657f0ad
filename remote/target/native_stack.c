#include "target/native_stack.h"

#include "base/doubts.h"

const char *mf_unwind_status_text(enum mf_unwind_status status)
{
	switch (status) {
	case MF_UNWIND_NOT_CODE:
		return "the stack leads to an address that holds no code";
	case MF_UNWIND_NEEDS_REGISTER:
		return "a register is needed that cannot be read without disturbing the thread";
	case MF_UNWIND_UNREADABLE:
		return "the stack cannot be read";
	case MF_UNWIND_NOT_COPIED:
		return mf_doubts_text(MF_DOUBT_MISSED_STACK);
	case MF_UNWIND_NO_PROGRESS:
		return "the stack leads in a circle";
	case MF_UNWIND_HALF_MADE:
		return "a frame of the runtime's generated code is half made, or damaged";
	case MF_UNWIND_PARKED:
		return "a virtual thread keeps its older frames in the heap";
	case MF_UNWIND_TOO_DEEP:
		return "the stack is deeper than a million frames";
	case MF_UNWIND_NO_MEMORY:
		return "out of memory";
	default:
		return "no unwind information";
	}
}
