// timeline.h: a thread's stacks in the order of time.
#pragma once

#include "common/list.h"

// A thread was seen in one stack for some ticks in a row.
struct timeline_entry {
	size_t stack; // an index into the list of stacks
	uint64_t ticks;
};
