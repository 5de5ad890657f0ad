// resume.h: what the JIT has recorded at a guard about the Python frames, to rebuild them if the guard fails.
#pragma once

#include "runtime/pypy/codes.h"
#include "runtime/pypy/jitframe.h"

// Says where a value is: among the guard's constants, in a slot of the running trace, or nowhere yet.
typedef int16_t mf_pypy_tagged;

struct mf_pypy_entered {
	mf_pypy_tagged frame;
	bool is_virtual; // the frame object was never made
	// Known only for a virtual frame.
	struct mf_pypy_code *code;
	int64_t position;
	mf_pypy_tagged caller;
};

// Holds no address of an object, and so outlasts collections. Valid as long as `codes` remembers the code objects.
struct mf_pypy_resume {
	enum mf_pypy_kind guard_kind;
	bool has_root; // the trace started in a Python frame, and not in a loop of the runtime's own
	int64_t root_position;
	size_t count;
	// Each frame that the trace has entered, outermost first. The last may be a callee that runs elsewhere.
	struct mf_pypy_entered entered[];
};

// To be freed. NULL, with the heap failed, if the guard's data cannot be read.
struct mf_pypy_resume *mf_pypy_resume_read(struct mf_pypy_heap *heap, struct mf_pypy_codes *codes, uint64_t guard);
// Where a running trace has its values.
struct mf_pypy_values {
	uint64_t jitframe;
	const struct mf_registers *registers; // NULL during a call, when the jitframe has them saved
};

// The object that `value` stands for. The result is sure only while the trace is in the call before `guard`.
uint64_t mf_pypy_resume_object(struct mf_pypy_heap *heap, uint64_t guard, struct mf_pypy_values values,
			       mf_pypy_tagged value);
