#include "base/doubts.h"

#include "mixedframes.h"

// The compiler checks that the switch is complete.
const char *mf_doubts_text(mf_doubts doubts)
{
	switch ((enum mf_doubt)(doubts & -doubts)) {
	case MF_DOUBT_NO_MEMORY:
		return "out of memory";
	case MF_DOUBT_STATE_UNREADABLE:
		return "the thread's state cannot be read from /proc";
	case MF_DOUBT_THREAD_RAN:
		return "the thread woke while it was being read";
	case MF_DOUBT_RUNTIME_CHANGED:
		return "an interpreter or a JVM started or was unloaded while the thread was being read";
	case MF_DOUBT_LIBRARY_REPLACED:
		return "a library on the stack was unloaded, replaced or altered";
	case MF_DOUBT_PYTHON_CODE_REPLACED:
		return "a code object on the stack was freed before it could be named";
	case MF_DOUBT_JAVA_CODE_REPLACED:
		return "a Java method on the stack may have been freed before it could be named";
	case MF_DOUBT_MISSED_OBJECTS:
		return "some of the interpreter's objects were not copied while the thread held still";
	case MF_DOUBT_HEAP_CHANGED:
		return "another thread changed the interpreter's objects while they were being read";
	case MF_DOUBT_HEAP_UNREADABLE:
		return "the interpreter's objects are damaged or cannot be read";
	case MF_DOUBT_THREAD_LIST_BROKEN:
		return "the interpreter's list of threads could not be followed to its end";
	case MF_DOUBT_JIT_MAP_FOUND_LATE:
		return "the interpreter's map of compiled code was found only after the thread was copied";
	case MF_DOUBT_NEW_LIBRARY:
		return "a library on the stack was new to us, and could be checked only after the thread ran on";
	case MF_DOUBT_NEEDS_UNWINDING:
		return MF_REASON_NEEDS_UNWINDING;
	case MF_DOUBT_NEW_CODE:
		return "code on the stack was found only after the thread was copied";
	case MF_DOUBT_JIT_CODE_REPLACED:
		return "generated code on the stack was replaced";
	case MF_DOUBT_MISSED_STACK:
		return "part of the stack was not copied while the thread held still";
	case MF_DOUBT_NEEDS_REGISTERS:
		return "registers are needed that only a stop gives";
	case MF_DOUBT_RELINKING:
		return "the interpreter was in the middle of linking its frames";
	case MF_DOUBT_PYTHON_GAP:
		return "the Python frames have a gap";
	case MF_DOUBT_BEYOND_COPY:
		return "the stack is paged out, or too large for the kernel's copy";
	case MF_DOUBT_MISSED_ANCHOR:
		return "the JVM's note of the last Java frame was not copied";
	}
	return "no doubt";
}
