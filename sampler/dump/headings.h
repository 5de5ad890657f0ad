// headings.h: the words above the stacks: what a process or a group of threads is doing.
#pragma once

#include "dump/dump.h"

// Threads, or tasks, that are shown together. The members are indices into the dump's threads, or tasks.
struct group {
	LIST(size_t) members;
};

// The process, then its deadlocks.
void heading_print_process(FILE *stream, const struct dump *dump);
// The words of the command line, each after a space.
void heading_print_command(FILE *stream, const struct identity *identity);
void heading_print_deadlock(FILE *stream, const struct dump *dump, const struct mf_deadlock *deadlock);
void heading_print_probable_deadlock(FILE *stream, const struct mf_probable_deadlock *cycle, bool coloured);
// The group's heading, and on further lines the descriptors that its first thread waits for.
void heading_print_threads(FILE *stream, const struct dump *dump, const struct group *group);
// "blocked in futex, holds the GIL, waits for ...", with no newline.
void heading_print_state(FILE *stream, const struct mf_thread *thread);
// A space and the members' name in quotes; or the common start of their names and a star; or nothing.
void heading_print_name(FILE *stream, char *const *names, const struct group *group);
