#include "target/task.h"

#include "arch/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define LINE_SIZE 256

void mf_task_init(struct mf_task *task, struct mf_live *live, pid_t tid)
{
	*task = (struct mf_task){ .live = live, .tid = tid, .inner_tid = tid, .schedstat = -1, .syscall = -1 };
	struct mf_proc_status status;
	if (live && live->namespaced && mf_task_read_status(task, &status))
		task->inner_tid = status.inner_tid;
}

static void close_kept(int *kept)
{
	if (*kept < 0)
		return;
	close(*kept);
	*kept = -1;
}

void mf_task_deinit(struct mf_task *task)
{
	close_kept(&task->schedstat);
	close_kept(&task->syscall);
}

// Opening a file in /proc costs several times as much as reading it again. False leaves errno set.
static bool read_line(struct mf_task *task, const char *name, int *kept, char line[LINE_SIZE])
{
	int fd = *kept >= 0 ? *kept : mf_live_open_thread_file(task->live, task->tid, name, O_RDONLY);
	if (fd < 0)
		return false;
	ssize_t length = pread(fd, line, LINE_SIZE - 1, 0);
	int reason = errno;
	if (fd < task->live->descriptors_to_keep)
		*kept = fd;
	else
		close(fd);
	line[MF_MAX(length, 0)] = '\0';
	errno = reason;
	return length >= 0;
}

bool mf_task_read_status(const struct mf_task *task, struct mf_proc_status *ret)
{
	return mf_proc_read_status(task->live->tasks, mf_thread_path(task->tid, "status").text, ret);
}

uint64_t mf_task_user_time(const struct mf_task *task)
{
	return mf_proc_read_stat(task->live->tasks, mf_thread_path(task->tid, "stat").text, MF_STAT_USER_TIME);
}

int mf_task_cpu(const struct mf_task *task)
{
	return (int)mf_proc_read_stat(task->live->tasks, mf_thread_path(task->tid, "stat").text, MF_STAT_CPU);
}

bool mf_task_read_activity(struct mf_task *task, struct mf_activity *ret)
{
	char line[LINE_SIZE];
	if (!task->lacks_schedstat) {
		if (read_line(task, "schedstat", &task->schedstat, line)) {
			char *rest;
			ret->run_time = strtoull(line, &rest, 10);
			ret->queue_time = strtoull(rest, &rest, 10);
			ret->times_scheduled = strtoull(rest, NULL, 10);
			if (ret->times_scheduled)
				return true;
		} else if (errno == ESRCH) {
			return false;
		}
	}
	// A kernel without scheduler statistics still counts how often a thread has left the CPU. That
	// misses only a thread that is on it now.
	struct mf_proc_status status;
	if (!mf_task_read_status(task, &status))
		return false;
	task->lacks_schedstat = status.context_switches > 0;
	*ret = (struct mf_activity){ status.state == 'R' ? mf_now() : 0, status.context_switches, 0 };
	return true;
}

enum mf_task_view mf_task_read_position(struct mf_task *task, struct mf_position *ret)
{
	char line[LINE_SIZE];
	struct mf_proc_status status;
	if (!read_line(task, "syscall", &task->syscall, line)) {
		if (errno == ESRCH || !mf_task_read_status(task, &status))
			return MF_TASK_GONE;
		return status.has_memory ? MF_TASK_RUNNING : MF_TASK_NO_STACK;
	}
	// "running", or the call's number, its arguments unless the number is negative, sp and pc.
	char *rest;
	*ret = (struct mf_position){ .syscall = strtol(line, &rest, 10) };
	// Released by us or another tracer, a thread seems to wait until its CPU has taken up the wake-up.
	bool may_be_waking = rest != line && (task->was_just_released || ret->syscall < 0);
	if (may_be_waking && mf_task_read_status(task, &status) && status.state == 'R' && status.has_memory)
		return MF_TASK_RUNNING;
	task->was_just_released = false;
	if (rest == line)
		return MF_TASK_RUNNING;
	if (ret->syscall < 0)
		ret->syscall = MF_NO_SYSCALL;
	for (size_t i = 0; ret->syscall != MF_NO_SYSCALL && i < MF_COUNT(mf_syscall_arguments); i++)
		mf_register_set(&ret->registers, mf_syscall_arguments[i], strtoull(rest, &rest, 16));
	mf_register_set(&ret->registers, MF_SP, strtoull(rest, &rest, 16));
	mf_register_set(&ret->registers, MF_PC, strtoull(rest, &rest, 16));
	return ret->registers.value[MF_SP] ? MF_TASK_WAITING : MF_TASK_NO_STACK;
}

static bool descriptor_is_pipe(const struct mf_task *task, int fd)
{
	char name[sizeof "fd/-2147483648"];
	snprintf(name, sizeof name, "fd/%d", fd);
	// The link's text names an unnamed pipe. Following the link could hang on a dead file server.
	char link[sizeof "pipe:"] = "";
	struct mf_thread_path path = mf_thread_path(task->tid, name);
	return readlinkat(task->live->tasks, path.text, link, sizeof link - 1) > 0 && strcmp(link, "pipe:") == 0;
}

bool mf_task_stop_is_unnoticed(const struct mf_task *task, const struct mf_position *position)
{
	struct mf_proc_status status;
	if (!mf_task_read_status(task, &status))
		return false;
	if (status.state == 'T')
		return true;
	if (status.state != 'S' && status.state != 'R') // in state D it would not stop at all
		return false;
	switch (mf_syscall_restart(position->syscall)) {
	case MF_RESTARTS:
		return true;
	case MF_RESTARTS_ON_PIPE:
		return descriptor_is_pipe(task, (int)mf_syscall_argument(position, 0));
	default:
		return false;
	}
}
