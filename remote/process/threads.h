// threads.h: the list of a process's threads.
#pragma once

#include "capture/thread.h"
#include "diagnose/causes.h"
#include "stack/calls.h"

// For sleepers.h.
struct mf_sleep_record {
	struct mf_activity activity;
	uint64_t watch, watched_until;
	bool is_sleeper;
};

// For workers.h.
struct mf_work_record {
	struct mf_function pool; // if the thread was last seen as a worker
	bool has_run_python, is_watched;
	struct mf_whereabouts last_seen;
	uint64_t thread_pointer; // of a watched thread, where the kernel copies it
	// The thread once more, so that looking at it leaves alone what its own samples depend on. Made when first
	// needed.
	struct mf_tracked_thread *twin;
};

struct mf_listed_thread {
	struct mf_tracked_thread tracked;
	uint64_t first_seen;
	uint64_t looked_at_in, reported_in, dropped_in; // numbers of rounds
	struct mf_sleep_record sleep;
	struct mf_work_record work;
	struct mf_spells spells;
	struct mf_tracked_thread *surveyed; // a twin like that of `work`, for surveys

	char *name;
	bool name_is_pythons;
	uint64_t name_expires;
};

struct mf_threads {
	MF_VEC(struct mf_listed_thread *) list; // by tid
	bool is_outdated;			// even if the number of threads is right
	uint64_t last_caller_end;		// when a thread that was no pool's worker was last found to have ended
};

// Lists the threads anew if their number has changed or the list is outdated, and then sets `changed`.
struct mf_error *mf_threads_update(struct mf_threads *threads, struct mf_live *live, bool *changed);
// Sets `is_outdated` if a thread has taken the place of another, which leaves their number as it was.
void mf_threads_verify(struct mf_threads *threads, struct mf_live *live);
// `tids` is sorted. `live` is NULL for a frozen target. False when memory runs out.
bool mf_threads_set(struct mf_threads *threads, struct mf_live *live, const struct mf_tids *tids);
// Makes `*twin`, one of the thread's twins, if it is NULL. Gives NULL when memory runs out.
struct mf_tracked_thread *mf_threads_twin(const struct mf_listed_thread *thread, struct mf_tracked_thread **twin);
void mf_threads_clear(struct mf_threads *threads);
struct mf_listed_thread *mf_threads_find(const struct mf_threads *threads, pid_t tid);
