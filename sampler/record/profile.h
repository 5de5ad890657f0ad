// profile.h: counts how often each stack was seen. It grows with distinct stacks, not with time.
#pragma once

#include "mixedframes.h"

struct profile_thread {
	pid_t tid;
	char *name; // the last one known, or NULL
};

struct profile_stack {
	const struct profile_thread *thread; // NULL unless threads are kept apart
	size_t depth;
	const mf_site *sites; // innermost first
	uint64_t count;
};

struct profile {
	struct mf_process *process;
	bool by_thread;
	void *stacks, *threads; // search trees
	size_t stack_count;
};

void profile_add(struct profile *profile, const struct mf_sample *sample, uint64_t ticks);
void profile_each_stack(const struct profile *profile, void (*visit)(const struct profile_stack *stack, void *arg),
			void *arg);
void profile_free(struct profile *profile);
