// unwind_hooks.h: what a runtime adds to the unwinding of one thread. The unwinder and the runtimes meet here, as
// neither layer knows the other.
#pragma once

#include "jit/code_map.h"
#include "target/native_stack.h"
#include "target/snapshot.h"

// A running runtime beyond this number is left out, with a notice.
#define MF_MAX_RUNTIMES 4

// A frame that a runtime is asked about.
struct mf_frame_step {
	struct mf_code_map *code_map;
	struct mf_snapshot *code; // reads the target's code
	struct mf_stack_reader stack;
	struct mf_native_frame *frame;
	struct mf_registers *registers;
};

// A bound on the native frame of the function that holds anchors.
#define MF_MAX_EVALUATOR_FRAME (64 * MF_KIB)

// Stack addresses that each lie in a call of one function, all at the same distance from their call's CFA.
struct mf_anchors {
	MF_VEC(uint64_t) addresses;  // innermost first
	const struct mf_span *parts; // the function's code; the first part has its entry
	size_t part_count;
	const struct mf_file *hosts; // if set, the function may be inlined into others of this file, at other distances
	bool are_stepped_by_runtime; // instead, each is the sp of a frame that the `step` hook handles at any pc
	bool may_grow;		     // that hook finds more of them as the walk goes on
};

static inline bool mf_anchors_function_holds(const struct mf_anchors *anchors, uint64_t address)
{
	for (size_t i = 0; i < anchors->part_count; i++)
		if (mf_span_holds(anchors->parts[i], address))
			return true;
	return false;
}

struct mf_runtime;

struct mf_unwind_ops {
	// If the code is the runtime's own: turns the registers into the caller's, and sets the frame's code_kind.
	// Otherwise gives MF_UNWIND_NO_INFO. The answer may depend on the thread's state, and so is never cached.
	enum mf_unwind_status (*step)(struct mf_runtime *runtime, void *copy, const struct mf_frame_step *step);
	// May be NULL. For code that it claims, `step` is asked first, and may give the frame a label.
	bool (*claims_code)(const struct mf_runtime *runtime, uint64_t address);
	void (*list_anchors)(struct mf_runtime *runtime, void *copy, struct mf_anchors *ret);
	// For coroutines whose stacks have no marked root; both may be NULL. The second is asked about each frame in
	// the code that the first gives, and tells whether the stack ends with that frame.
	struct mf_span (*coroutine_code)(struct mf_runtime *runtime);
	bool (*starts_coroutine)(struct mf_runtime *runtime, void *copy, const struct mf_frame_step *step);
};

struct mf_unwind_hook {
	const struct mf_unwind_ops *ops;
	struct mf_runtime *runtime;
	void *copy;
};

// One for each runtime. Zeroed hooks add nothing.
struct mf_unwind_hooks {
	struct mf_unwind_hook items[MF_MAX_RUNTIMES];
	size_t count;
};
