// service_threads.h: the idle threads of a virtual machine such as the JVM. Each waits in a loop of its own, so they
// cannot be grouped by their stacks as a native pool's are, and text lists only their names.
#pragma once

#include "dump/headings.h"

// A zeroed struct is empty.
struct service_threads {
	struct group group;
	const char *module; // in which they all wait
};

// False if the thread is none of them, or if the options ask for every stack.
bool service_threads_take(struct service_threads *threads, const struct dump *dump, size_t index);
// Prints nothing if there is none.
void service_threads_print(FILE *stream, const struct service_threads *threads, const struct dump *dump);
