// split.h: how samples divide between the categories of code.
#pragma once

#include "profile/process_info.h"
#include "profile/state.h"

#define SPLIT_LANGUAGE_SIZE 16

struct split {
	uint64_t samples;
	uint64_t running[CATEGORIES];
	uint64_t waiting, of_tasks; // a task's sample is in no other count but `samples`
	uint64_t running_apart;	    // in a Python process, with no frame of a runtime or of the code that it runs
	bool has_python;
	char language[SPLIT_LANGUAGE_SIZE]; // of another runtime, or empty; a copy, since a split outlives its profile
};

// Sets the state's `code`, and TRAIT_APART if that applies. `frames` are as the library names them, innermost first.
void split_classify(struct stack_state *state, const struct process_info *process, const struct mf_frame *const *frames,
		    size_t depth);
void split_add(struct split *split, const struct process_info *process, const struct stack_state *state,
	       uint64_t count);
// Without a runtime nearly all code is native, and the split is not worth showing.
bool split_has_runtime(const struct split *split);
// `count` as a percentage of all samples.
double split_share(const struct split *split, uint64_t count);
// Of the threads' samples; empty if there are only tasks'. To be freed.
// "Python code 41%, interpreter 22%, native libraries 37%, JIT code 0%".
char *split_describe_code(const struct split *whole);
