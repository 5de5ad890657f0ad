// split.h: how samples divide between Python code, the interpreter, native libraries and JIT code.
#pragma once

#include "profile/process_info.h"
#include "profile/state.h"

struct split {
	uint64_t samples;
	uint64_t running[CATEGORIES];
	uint64_t waiting, of_tasks; // a task's sample is in no other count but `samples`
	uint64_t running_apart;	    // in a Python process, with neither a Python frame nor one of the interpreter's
	bool has_python;
};

// Sets the state's `code`, and TRAIT_APART if that applies. `frames` are as the library names them, innermost first.
void split_classify(struct stack_state *state, const struct process_info *process, const struct mf_frame *const *frames,
		    size_t depth);
void split_add(struct split *split, const struct process_info *process, const struct stack_state *state,
	       uint64_t count);
// `count` as a percentage of all samples.
double split_share(const struct split *split, uint64_t count);
// Of the threads' samples; empty if there are only tasks'. To be freed.
// "Python code 41%, interpreter 22%, native libraries 37%, JIT code 0%".
char *split_describe_code(const struct split *whole);
