// split.h: how samples divide between Python code, the interpreter, native libraries and JIT code.
#pragma once

#include "profile/frames.h"
#include "profile/process_info.h"

enum stack_trait {
	TRAIT_WAITING = 1 << 0,
	TRAIT_HOLDS_GIL = 1 << 1,
	TRAIT_COLLECTING = 1 << 2,
};

// A stack as the library names it, and how many samples had the stack. Everything is borrowed.
struct sampled_stack {
	const struct process_info *process;
	unsigned traits; // enum stack_trait
	uint64_t count;
	size_t depth;
	const struct mf_frame *const *frames; // innermost first; each leads to its `inlined_into`
};

struct split {
	uint64_t samples;
	uint64_t running[CATEGORIES];
	uint64_t waiting, holding_gil, collecting;
	uint64_t running_apart; // in a Python process, with neither a Python frame nor one of the interpreter's
	bool has_python, shows_collections;
};

void split_add(struct split *split, const struct sampled_stack *stack);
// `count` as a percentage of all samples.
double split_share(const struct split *split, uint64_t count);
// Both give a line to be freed. "Python code 41%, interpreter 22%, native libraries 37%, JIT code 0%".
char *split_describe_code(const struct split *split);
// "GIL held 63%, garbage collection 2%", without the shares that are not known.
char *split_describe_interpreter(const struct split *split);
