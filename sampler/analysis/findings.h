// findings.h: adds up the verdicts on a profile's stacks. The report and the live view both show these sums.
//
// Times are in seconds of one thread, or in samples if the profile's rate is not known.
#pragma once

#include "analysis/verdict.h"
#include "profile/profile.h"

// The time of all stacks with one verdict and one `awaited`.
struct part {
	struct verdict verdict;
	bool is_task;
	const char *awaited;

	double seconds;
	double sampled; // without what a survey adds: waits, and time in the queue for a CPU
	double holding_gil, in_short_waits, in_long_turns;
	uint64_t looks;
	double in_endless_waits;
	double longest_wait, longest_turn, longest_collection;
};

struct process_load {
	struct process_info info;
	double watched, busy, holding_gil, waiting_for_gil;
	double idle[IDLENESSES];
	double busy_tasks, idle_tasks;
};

// Of a library, a method, or the name of a thread.
struct named_time {
	char *name;
	double own, total;
	uint64_t counted_for; // the number of the last stack added to `total`
};

struct named_times {
	LIST(struct named_time *) list;
	void *tree;
};

// A zeroed struct is empty.
struct findings {
	struct frames frames;
	struct origins origins;
	LIST(struct part *) parts;
	LIST(struct process_load *) processes;
	void *part_tree, *process_tree, *stay_tree;
	struct named_times libraries;	     // of busy threads
	struct named_times gil_holders;	     // threads
	struct named_times lineless_methods; // Java's that ran innermost, with a file but no line
	struct named_times native_methods;   // only their names
	uint64_t stacks_added;

	// As of the last profile.
	enum mf_mode mode;
	bool has_states;
	bool sees_waits; // of all threads, from samples or from a survey
	bool has_survey;
	bool lacks_some_threads;
	double length; // that the samples stand for, if the caller knows it; see findings_length

	// In mode cpu: the time that threads were ready to run, by the survey, and their time on a CPU.
	double ready, on_cpu;
	uint64_t looks_at_ready;
};

// Adds a profile without root frames, or the next part of one. If `is_idle` is not NULL, it gets a value for each of
// the profile's stacks.
void findings_add(struct findings *findings, const struct profile *profile, bool *is_idle);
// The time that the findings cover: `length`, or that of the process that was watched longest.
double findings_length(const struct findings *findings);
// Whether a Java method of that name was seen to be native.
bool findings_is_native_method(const struct findings *findings, const char *name);
void findings_clear(struct findings *findings);
