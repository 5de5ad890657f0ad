// environment.h: a few short variables of the target's environment. Nothing else of the environment is kept.
#pragma once

#include "target/live.h"

#define MF_ENVIRONMENT_SYMBOL "__environ"
#define MF_SETTING_SIZE 64 // of NAME=value; a longer one is cut

struct mf_setting {
	const char *name;
	bool is_set;
	char value[MF_SETTING_SIZE];
};

// Both fill in those of the `count` settings that are not set yet.

// From the list that the C library's variable at `variable_address` leads to now.
void mf_read_present_environment(struct mf_target *target, uint64_t variable_address, struct mf_setting *settings,
				 size_t count);
// From the text that a live process's program started with, which the program may have written over.
void mf_read_first_environment(const struct mf_live *live, struct mf_setting *settings, size_t count);
