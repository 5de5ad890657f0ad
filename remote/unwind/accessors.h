// accessors.h: one step of libunwind. Our remote accessors hand it the unwind information that our
// modules have indexed, and whatever registers and stack the caller chooses.
#pragma once

#include "elf/modules.h"
#include "target/native_stack.h"

struct mf_stack_reader {
	bool (*read)(void *arg, uint64_t address, uint64_t *ret);
	void *arg;
};

struct mf_step {
	uint64_t slots[MF_CALLEE_SAVED_COUNT]; // where the callee-saved registers were found; 0 if not in memory
	struct mf_registers caller;	       // the CFA is its rsp
	bool signal;			       // the frame just left was a signal frame
};

struct mf_accessors;

// NULL when memory runs out.
struct mf_accessors *mf_accessors_create(struct mf_modules *modules);
void mf_accessors_destroy(struct mf_accessors *accessors);

// Steps out of the frame that executes `address`. It never falls back on the frame pointer.
enum mf_unwind_status mf_accessors_step(struct mf_accessors *accessors, uint64_t address,
					const struct mf_registers *registers, struct mf_stack_reader stack,
					struct mf_step *ret);

// A stopped thread as libunwind-ptrace sees it.
struct mf_ptrace_view {
	struct mf_accessors *accessors;
	void *handle;
};

bool mf_ptrace_view_open(struct mf_ptrace_view *view, struct mf_accessors *accessors, pid_t tid,
			 struct mf_registers *registers, struct mf_stack_reader *stack);
void mf_ptrace_view_close(struct mf_ptrace_view *view);
