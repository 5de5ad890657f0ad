// live.h: a running process as a target. Nothing here stops the process; tracer.h does that.
#pragma once

#include "target/target.h"
#include "target/witness.h"

#include <sys/types.h>

struct mf_tids {
	MF_VEC(pid_t) list;
};

// For qsort.
int mf_compare_tids(const void *a, const void *b);

struct mf_live {
	struct mf_target target; // first, so that the table's functions can find the rest
	pid_t reader;		 // a thread that was alive lately: a leader that has ended has no memory
	bool namespaced;
	bool exec_unfinished;	// the kernel had not yet filled in the arguments when we bound to the program
	bool may_share_program; // the process had not called exec, and so may have come from vfork
	struct mf_witness witness;
	int memory; // /proc/PID/mem, if process_vm_readv is not to be had; else -1
	int root;
	char *root_path;	 // as we see it
	int descriptors_to_keep; // a thread keeps only descriptors below this; the rest are for all handles
	char *command_text;
	MF_VEC(const char *) command; // ends in NULL
};

// An error if the process has threads that /proc will not list: it may have become hidden by changing its user, and
// gVisor lists none once the main thread has ended.
struct mf_error *mf_live_explain_unlisted_threads(const struct mf_live *live);
// For a process of which /proc shows no living thread.
MF_MAKES_ERROR struct mf_error *mf_live_ended(const struct mf_live *live);
// As in /proc/PID/stat.
uint64_t mf_live_read_flags(const struct mf_live *live);
// If thread `tid` is alive, makes it the `reader` and gives its status.
bool mf_live_try_reader(struct mf_live *live, pid_t tid, struct mf_proc_status *ret);
// Picks a living thread to read through, and gives its status.
bool mf_live_find_reader(struct mf_live *live, struct mf_proc_status *ret);
// A tracer that stays attached, or 0.
pid_t mf_live_find_debugger(const struct mf_live *live);
// False once the process has ended or called exec: what was read since the last true result is suspect.
bool mf_live_same_program(const struct mf_live *live);
// After vfork we are bound to the parent's program, which outlives the child's exec. This check sees that exec, but is
// dearer than mf_live_same_program.
bool mf_live_left_parents_program(const struct mf_live *live);
// Sorted.
struct mf_error *mf_live_list_threads(const struct mf_live *live, struct mf_tids *ret);
size_t mf_live_count_threads(const struct mf_live *live);
// Opens a file under /proc/PID/task/TID.
int mf_live_open_thread_file(const struct mf_live *live, pid_t tid, const char *name, int flags);

struct mf_thread_path {
	char text[64];
};
// Relative to `thread_directory`.
struct mf_thread_path mf_thread_path(pid_t tid, const char *name);
