// proc_thread.h: what /proc tells of one thread of a live process, without disturbing the thread.
#pragma once

#include "arch/registers.h"
#include "target/live.h"
#include "target/procfs.h"

#define MF_KEPT_FOR_A_THREAD 2 // descriptors

struct mf_proc_thread {
	struct mf_live *live;
	pid_t tid;
	pid_t inner_tid;	// as the thread itself knows it
	int schedstat, syscall; // kept open when descriptors allow, else -1
	bool lacks_schedstat;
	int syscall_errno; // why the file `syscall` could not be read the last time, or 0
	pid_t rival;	   // a tracer that has kept the thread from us since our last stop, or 0
	uint64_t waits_seen;
	char state_at_position;	     // if the last mf_proc_thread_read_position had to read it; else 0
	bool was_just_released;	     // from a stop
	unsigned releases;	     // how many stops of ours have ended
	unsigned stops, spin_misses; // for the tracer, to choose how it waits for a stop
};

// Two equal readings mean that the thread has not run in between.
struct mf_activity {
	uint64_t run_time, times_scheduled;
	uint64_t queue_time; // spent waiting for a CPU; it is added when the wait ends
};

static inline bool mf_activity_equal(struct mf_activity a, struct mf_activity b)
{
	return a.run_time == b.run_time && a.times_scheduled == b.times_scheduled;
}

enum mf_run_state {
	MF_RUN_STATE_RUNNING,
	MF_RUN_STATE_WAITING,
	MF_RUN_STATE_NO_STACK, // the thread has ended, or lives only in the kernel
	MF_RUN_STATE_GONE,
};

// A thread of a frozen target has no `live`, and must not be given to the functions that read /proc.
void mf_proc_thread_init(struct mf_proc_thread *thread, struct mf_live *live, pid_t tid);
void mf_proc_thread_deinit(struct mf_proc_thread *thread);
// These two give false if the thread is gone.
bool mf_proc_thread_read_activity(struct mf_proc_thread *thread, struct mf_activity *ret);
bool mf_proc_thread_read_status(const struct mf_proc_thread *thread, struct mf_proc_status *ret);
// The status's `state` alone, which is far cheaper to get. 0 if the thread is gone.
char mf_proc_thread_state(const struct mf_proc_thread *thread);
struct mf_cpu_ticks {
	uint64_t user, system;
};
// 0 if the thread is gone.
struct mf_cpu_ticks mf_proc_thread_cpu_ticks(const struct mf_proc_thread *thread);
struct mf_writes {
	uint64_t bytes, calls; // of the calls that have returned
};
// 0 if they cannot be read.
struct mf_writes mf_proc_thread_writes(const struct mf_proc_thread *thread);
// For a thread that was just found running, with that activity: whether it is queueing for a CPU, and has been blocked
// since this was last asked.
bool mf_proc_thread_may_have_just_woken(struct mf_proc_thread *thread, struct mf_activity looked);
// Or has ended.
bool mf_proc_thread_is_ending(const struct mf_proc_thread *thread);
// The CPU that the thread runs on, queues for, or last ran on; 0 if the thread is gone.
int mf_proc_thread_cpu(const struct mf_proc_thread *thread);
// The state and the CPU by one read; 0 if the thread is gone.
char mf_proc_thread_state_and_cpu(const struct mf_proc_thread *thread, int *cpu);

// /proc may say that a thread waits, but not where.
static inline bool mf_wait_is_hidden(const struct mf_position *position)
{
	return !position->registers.known;
}

// Fills `ret` for a waiting thread.
enum mf_run_state mf_proc_thread_read_position(struct mf_proc_thread *thread, struct mf_position *ret);
