// accessors.h: one step of libunwind. Our remote accessors hand libunwind the unwind information of the modules or of
// the code map, and whatever registers and stack the caller chooses.
#pragma once

#include "jit/code_map.h"
#include "target/native_stack.h"
#include "unwind/step.h"

struct mf_accessors;

// NULL when memory runs out.
struct mf_accessors *mf_accessors_create(struct mf_modules *modules);
void mf_accessors_destroy(struct mf_accessors *accessors);

// An instruction whose unwind information is in `generated`, from the code map, or in its
// module if `generated` is NULL.
struct mf_instruction {
	uint64_t address;
	const struct mf_jit_code *generated;
};

// Steps out of the frame that executes `at`. Never falls back on the frame pointer.
enum mf_unwind_status mf_accessors_step(struct mf_accessors *accessors, struct mf_instruction at,
					const struct mf_registers *registers, struct mf_stack_reader stack,
					struct mf_step *ret);

// A stopped thread as libunwind-ptrace sees it.
struct mf_ptrace_reader {
	struct mf_accessors *accessors;
	void *handle;
};

bool mf_ptrace_reader_open(struct mf_ptrace_reader *reader, struct mf_accessors *accessors, pid_t tid,
			   struct mf_registers *registers, struct mf_stack_reader *stack);
void mf_ptrace_reader_close(struct mf_ptrace_reader *reader);
