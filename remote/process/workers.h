// workers.h: for MF_WORKERS: finds out where the Python threads are at the instant of a worker's sample.
//
// Looking at them all for each sample would cost too much. So they are surveyed in turn, which shows their calls
// (stack/calls.h), and those that could have been a cause are *watched* from then on: at each sample of a worker we
// have their Python frames. None of this stops or interrupts a thread.
#pragma once

#include "capture/attempt.h"
#include "process/threads.h"

// Where the watched threads were at one moment.
struct mf_sightings {
	size_t count;
	struct mf_sighting {
		pid_t tid;
		struct mf_whereabouts where;
		bool is_unreadable;
		uint64_t times_scheduled; // only in a bracket
	} threads[MF_MAX_CALLERS];
};

// Around the reading of a thread that may be a worker. Both list the same threads.
struct mf_bracket {
	pid_t worker;
	struct mf_sightings before, after;
};

// A thread that was met in a call for the first time.
struct mf_newcomer {
	pid_t tid;
	struct mf_whereabouts where;
	uint64_t time;
};

// A zeroed one is valid.
struct mf_workers {
	// Set by mf_workers_begin.
	struct mf_capture *capture;
	struct mf_threads *threads;
	bool has_surveyed;

	struct mf_calls calls;
	struct mf_worker worker; // of the sample under way
	MF_VEC(pid_t) watched;
	struct mf_newcomer newcomer; // the last to be watched
	struct mf_newcomer fleeting; // the last one that ended soon after
	uint64_t first_charge;	     // when the first worker's cause was sought
	size_t next_surveyed;	     // among the threads
	struct mf_sightings latest;
	uint64_t latest_time;
	MF_VEC(struct mf_bracket) brackets;
	struct mf_tracked_thread glimpsed; // stands for each caller in the kernel's copies
};

// Before any of the others, in each round and whenever the list of threads has changed.
void mf_workers_begin(struct mf_workers *workers, struct mf_capture *capture, struct mf_threads *threads);
void mf_workers_free(struct mf_workers *workers);

// For a round that reads the threads one by one: before a thread is read, once it has a new stack, and after all.
void mf_workers_look_before(struct mf_workers *workers, const struct mf_listed_thread *thread);
void mf_workers_look_after(struct mf_workers *workers, struct mf_listed_thread *thread);
void mf_workers_charge(struct mf_workers *workers);

// For a harvest: after each stack, and then for each once more. `tracked` may stand for a thread that has ended.
// `callers` is from mf_copy_take_callers, and is freed.
void mf_workers_note(struct mf_workers *workers, const struct mf_tracked_thread *tracked);
void mf_workers_charge_copy(struct mf_workers *workers, struct mf_stack *stack, struct mf_copy *callers);
