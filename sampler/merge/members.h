// members.h: what a merge keeps of each dump, which is little enough for many thousands.
#pragma once

#include "merge/places.h"

// One thread for all those of its dump that are at the same place.
struct member_thread {
	struct place *place;
	struct step *step; // as in struct sighting
	pid_t tid;
	const char *name, *state; // the state is NULL if it says no more than the place
	pid_t awaited;		  // a process that has to act, or 0
	pid_t peer;		  // a process at the other end of the one descriptor that it waits for, or 0
	bool tells_apart;	  // it can set its process apart from a group
	bool is_deadlocked, waits_for_lock, waits_for_pipe;
	bool listens; // it is blocked in multiprocessing's own code
};

struct member_value {
	struct variable *variable;
	const char *text;
};

struct variable {
	const char *label; // "train: step"
	const char *first_text;
	size_t number, last_dump;
	bool differs; // between any two dumps
};

typedef LIST(struct member *) member_list;

struct member {
	size_t number; // in the order of reading, from 1
	pid_t pid, ppid;
	const char *host;
	const char *command; // stands in for start_ticks in a dump that lacks those; else NULL
	uint64_t start_ticks;
	int rank, world_size;
	double time;
	bool runs_python, may_be_launcher;
	bool needs_host;		    // there are several hosts, so its id alone does not name it
	uint64_t cpu_ns, switches;	    // of the threads that tell it apart
	LIST(struct member_thread) threads; // at least one; the main thread first
	LIST(struct member_value) values;

	// See kin.h.
	bool is_outdated;	// a later dump shows the same process
	struct member *earlier; // the first dump of the same process, if this is a later one
	struct member *parent;
	struct member *leader; // the process that has the rank, if this is one of its workers
	member_list workers;   // those that it leads; without a rank, its children
	LIST(size_t) key;      // see groups.h
};

// A zeroed struct is empty.
struct members {
	struct places places;
	member_list all;
	void *variables; // a tree
	size_t variable_count;
};

// The dump must have a thread.
const struct member *members_add(struct members *members, struct dump *dump);
void members_free(struct members *members);
