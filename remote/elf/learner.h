// learner.h: a thread that searches large files for symbols before any sample needs them. A sample that needs an answer
// meanwhile waits for it, or works it out itself, so the learner changes no result.
#pragma once

#include "elf/shares.h"

#define MF_MAX_LESSONS 64

struct mf_lesson {
	int fd;
	const char *const *names;
};

// Set up `lock` and `shares`, and zero the rest. The thread runs only while there is work.
struct mf_learner {
	pthread_mutex_t lock;
	struct mf_shares *shares;
	struct mf_map files_met; // by a hash of device and inode
	struct mf_lesson queue[MF_MAX_LESSONS];
	size_t queued;
	pthread_t thread;
	bool is_working, must_join;
	_Atomic bool must_stop;
};

struct mf_modules;

// Has each large module that is new to the learner searched for `names`, which ends in NULL and must last.
void mf_learner_seek_symbols(struct mf_learner *learner, struct mf_modules *modules, const char *const *names);
void mf_learner_wait(struct mf_learner *learner);
// Gives up what is left.
void mf_learner_free(struct mf_learner *learner);
