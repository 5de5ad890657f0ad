// native_stack.h: a thread's machine frames, as the unwinder makes them and the runtimes read them.
#pragma once

#include "base/vec.h"
#include "target/x86_64_registers.h"

// No walk, native or Python, goes deeper.
#define MF_MAX_DEPTH 1000000

struct mf_native_frame {
	uint64_t pc, sp;
	uint64_t cfa;			       // the caller's sp; 0 if the caller was not found
	uint64_t saved[MF_CALLEE_SAVED_COUNT]; // as in mf_callee_saved; 0 if not known
	bool interrupted;		       // pc is the next instruction to run, not a return address
	bool signal;
	bool guessed;
};

// How a step or a walk ended.
enum mf_unwind_status {
	MF_UNWIND_OK,
	MF_UNWIND_ROOT,
	MF_UNWIND_NOT_LEARNED, // only in a walk that may not learn
	MF_UNWIND_NOT_CODE,
	MF_UNWIND_NO_INFO,
	MF_UNWIND_NEEDS_REGISTER,
	MF_UNWIND_UNREADABLE,
	MF_UNWIND_NO_PROGRESS,
	MF_UNWIND_TOO_DEEP,
	MF_UNWIND_NO_MEMORY,
};

struct mf_native_stack {
	MF_VEC(struct mf_native_frame) frames; // innermost first
	enum mf_unwind_status end;
};

// An address inside the instruction that the frame is executing. A return address may already belong
// to the next line, or to the next function.
static inline uint64_t mf_code_address(uint64_t pc, bool interrupted)
{
	return interrupted ? pc : pc - 1;
}

static inline bool mf_native_frame_owns(const struct mf_native_frame *frame, uint64_t stack_address)
{
	// A signal frame's CFA may be on another stack, and what lies between is not the frame's.
	return !frame->signal && stack_address >= frame->sp && stack_address < frame->cfa;
}
