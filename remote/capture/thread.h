// thread.h: the threads of a process, and what we remember of each between samples.
#pragma once

#include "capture/cpu_share.h"
#include "target/proc_thread.h"
#include "target/snapshot.h"

// The registers from a stop of a waiting thread. They hold as long as it waits with this very stack.
struct mf_kept_registers {
	struct mf_registers registers;
	uint64_t stack_size, stack_hash;
};

// Any more extensions on one stack are checked just after the stop, and not in its snapshot.
#define MF_REMEMBERED_LIBRARIES 4

struct mf_library_start {
	uint64_t address; // 0 for none
	unsigned misses;  // snapshots in a row that found nothing there
};

// For sleepers.h.
struct mf_sleep_record {
	struct mf_activity activity;
	uint64_t watch, watched_until;
	bool is_sleeper;
};

struct mf_tracked_thread {
	struct mf_proc_thread proc;
	uint64_t first_seen;
	uint64_t looked_at_in, reported_in, dropped_in; // rounds

	struct mf_activity activity; // at the last look
	struct mf_cpu_share cpu_share;
	struct mf_sleep_record sleep;
	bool was_waiting;
	bool stack_is_current; // the view was made since then
	bool ran_during_hold;  // in the last dump, it ran while the others were held
	bool must_be_held;     // in the next one, even if it is waiting

	bool runs_python, has_python_frames;
	struct mf_thread view; // its last stack
	MF_VEC(mf_site) sites;
	MF_VEC(uint64_t) identities; // of the Python frames among those; 0 for the others
	struct mf_position position; // when it was last copied
	uint64_t copies;	     // how often that was

	struct mf_forecast forecast;
	struct mf_library_start library_starts[MF_REMEMBERED_LIBRARIES]; // of extensions lately on its stack
	size_t libraries_seen;
	struct mf_span known_stack; // where its stack has been, up to the outermost frame
	bool leaves_known_stack;    // copying that much has proved too little
	struct mf_span far_stack;   // what was missing then
	struct mf_kept_registers kept;
	uint64_t unresponsive_until;
	uint64_t user_time; // when it failed to stop

	char *name;
	bool name_is_pythons;
	uint64_t name_expires;
};

struct mf_threads {
	MF_VEC(struct mf_tracked_thread *) list; // by tid
	bool some_ended;
};

// Lists the threads anew if their number has changed or one has ended, and then sets `changed`.
struct mf_error *mf_threads_update(struct mf_threads *threads, struct mf_live *live, bool *changed);
// `tids` is sorted. `live` may be NULL. False when memory runs out.
bool mf_threads_set(struct mf_threads *threads, struct mf_live *live, const struct mf_tids *tids);
void mf_threads_clear(struct mf_threads *threads);
struct mf_tracked_thread *mf_threads_find(const struct mf_threads *threads, pid_t tid);

enum mf_look {
	MF_LOOK_UNCHANGED, // it still waits where it did at the last look
	MF_LOOK_WAITING,
	MF_LOOK_RUNNING,
	MF_LOOK_NO_STACK,
	MF_LOOK_GONE,
};

// With `needs_stack`, a thread is unchanged only if its view is current. Fills `ret` for a waiting one.
enum mf_look mf_thread_look(struct mf_tracked_thread *thread, bool needs_stack, struct mf_position *ret);
// Whether it has run since the last look.
bool mf_thread_has_run(struct mf_tracked_thread *thread);
