// headings.h: the words above the stacks: what a process or a group of threads is doing.
#pragma once

#include "dump/dump.h"

// Places among the threads, or the tasks, of a dump.
struct group {
	LIST(size_t) members;
};

// The process, then its deadlocks.
void heading_print_process(FILE *stream, const struct dump *dump);
// With the descriptors that they wait for on further lines.
void heading_print_threads(FILE *stream, const struct dump *dump, const struct group *group);
// "blocked in futex, holds the GIL, waits for ...", with no newline.
void heading_print_state(FILE *stream, const struct mf_thread *thread);
// A space and their name in quotes, or what their names start with and a star, or nothing.
void heading_print_name(FILE *stream, char *const *names, const struct group *group);
