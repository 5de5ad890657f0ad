// loose.h: stacks as a folded file or a plain pprof file has them. Only root frames and labels tell whose they are.
#pragma once

#include "saved/reading.h"

struct loose_stack {
	const struct frame **frames; // from the root; owned
	size_t depth;
	uint64_t count;
	pid_t pid, tid;	    // 0 without such a label
	const char *thread; // NULL without such a label
};

struct loose_stacks {
	struct loose_stack *items;
	size_t count, capacity;
};

// Adds the stacks to the profile, with their processes and threads and without their roots, and frees them. `named` is
// the process that the file's title names, which comes first, or NULL.
void loose_settle(struct reading *reading, struct loose_stacks *stacks, const struct process_info *named);
// Reads a process's or thread's id at the start of the text. Gives what follows it, or NULL if there is no id.
const char *loose_parse_id(const char *text, pid_t *ret);
// Undoes text_escape on a command, if that can have made it. A root has a command's first bytes, and would have fewer
// of an escaped one.
void loose_unescape(char *text);
