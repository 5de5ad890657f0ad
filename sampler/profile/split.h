// split.h: how samples divide between Python code, the interpreter, native libraries and JIT code.
#pragma once

#include "profile/frames.h"
#include "record/subject.h"

struct split {
	uint64_t samples;
	uint64_t running[CATEGORIES];
	uint64_t waiting, holding_gil, collecting;
	bool has_python, shows_collections;
};

void split_add(struct split *split, const struct subject *subject, const struct counted_stack *stack, uint64_t count);
// In percent.
double split_share(const struct split *split, uint64_t count);
// Both give a line to be freed. "Python code 41%, interpreter 22%, native libraries 37%, JIT code 0%".
char *split_describe_code(const struct split *split);
// "GIL held 63%, garbage collection 2%", or less.
char *split_describe_interpreter(const struct split *split);
