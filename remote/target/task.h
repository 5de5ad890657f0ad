// task.h: what /proc tells of one thread of a live process, without disturbing it.
#pragma once

#include "arch/registers.h"
#include "target/live.h"
#include "target/procfs.h"

struct mf_task {
	struct mf_live *live;
	pid_t tid;
	pid_t inner_tid;	// as the thread itself knows it
	int schedstat, syscall; // kept open when descriptors allow, else -1
	bool lacks_schedstat;
	bool was_just_released;	     // from a stop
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

enum mf_task_view {
	MF_TASK_RUNNING, // or /proc cannot describe it: either way, only a stop will tell where it is
	MF_TASK_WAITING,
	MF_TASK_NO_STACK, // it has ended, or lives only in the kernel
	MF_TASK_GONE,
};

// A thread of a core or a host has no `live`, and none of the other functions is for it.
void mf_task_init(struct mf_task *task, struct mf_live *live, pid_t tid);
void mf_task_deinit(struct mf_task *task);
// These two give false if the thread is gone.
bool mf_task_read_activity(struct mf_task *task, struct mf_activity *ret);
bool mf_task_read_status(const struct mf_task *task, struct mf_proc_status *ret);
// In clock ticks; 0 if the thread is gone.
uint64_t mf_task_user_time(const struct mf_task *task);
// The one that it runs on, queues for, or last ran on; 0 if the thread is gone.
int mf_task_cpu(const struct mf_task *task);
// Fills `ret` for a waiting thread.
enum mf_task_view mf_task_read_position(struct mf_task *task, struct mf_position *ret);
// Whether a thread that waits there would go on waiting after a stop, none the wiser.
bool mf_task_stop_is_unnoticed(const struct mf_task *task, const struct mf_position *position);
