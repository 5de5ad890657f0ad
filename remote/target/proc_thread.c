#include "target/proc_thread.h"

#include "arch/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LINE_SIZE 1024 // enough for `stat` as far as the CPU

void mf_proc_thread_init(struct mf_proc_thread *thread, struct mf_live *live, pid_t tid)
{
	*thread = (struct mf_proc_thread){ .live = live, .tid = tid, .inner_tid = tid, .schedstat = -1, .syscall = -1 };
	struct mf_proc_status status;
	if (live && live->namespaced && mf_proc_thread_read_status(thread, &status))
		thread->inner_tid = status.inner_tid;
}

static void close_kept(int *kept)
{
	if (*kept < 0)
		return;
	close(*kept);
	*kept = -1;
}

void mf_proc_thread_deinit(struct mf_proc_thread *thread)
{
	close_kept(&thread->schedstat);
	close_kept(&thread->syscall);
}

// Opening a file in /proc costs several times as much as reading it again, so it is `kept` unless that is NULL. False
// leaves errno set.
static bool read_line(const struct mf_proc_thread *thread, const char *name, int *kept, char line[LINE_SIZE])
{
	int fd = kept && *kept >= 0 ? *kept : mf_live_open_thread_file(thread->live, thread->tid, name, O_RDONLY);
	if (fd < 0)
		return false;
	ssize_t length = pread(fd, line, LINE_SIZE - 1, 0);
	int reason = errno;
	if (kept && fd < thread->live->descriptors_to_keep)
		*kept = fd;
	else
		close(fd);
	line[MF_MAX(length, 0)] = '\0';
	errno = reason;
	return length >= 0;
}

bool mf_proc_thread_read_status(const struct mf_proc_thread *thread, struct mf_proc_status *ret)
{
	return mf_proc_read_status(thread->live->target.thread_directory, mf_thread_path(thread->tid, "status").text,
				   ret);
}

static char read_state(const struct mf_proc_thread *thread, char line[LINE_SIZE])
{
	// The state follows the name, which may hold any character. All the later fields are numbers.
	const char *name_end = read_line(thread, "stat", NULL, line) ? strrchr(line, ')') : NULL;
	if (!name_end || !name_end[1])
		return '\0';
	return name_end[2];
}

char mf_proc_thread_state(const struct mf_proc_thread *thread)
{
	char line[LINE_SIZE];
	return read_state(thread, line);
}

struct mf_cpu_ticks mf_proc_thread_cpu_ticks(const struct mf_proc_thread *thread)
{
	char *text =
		mf_proc_read(thread->live->target.thread_directory, mf_thread_path(thread->tid, "stat").text, NULL);
	struct mf_cpu_ticks ticks = { mf_proc_stat_field(text, MF_STAT_USER_TIME),
				      mf_proc_stat_field(text, MF_STAT_SYSTEM_TIME) };
	free(text);
	return ticks;
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *found = text ? strstr(text, key) : NULL;
	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

struct mf_writes mf_proc_thread_writes(const struct mf_proc_thread *thread)
{
	char *text = mf_proc_read(thread->live->target.thread_directory, mf_thread_path(thread->tid, "io").text, NULL);
	struct mf_writes writes = { number_after(text, "wchar:"), number_after(text, "syscw:") };
	free(text);
	return writes;
}

bool mf_proc_thread_may_have_just_woken(struct mf_proc_thread *thread, struct mf_activity looked)
{
	struct mf_proc_status status;
	if (thread->lacks_schedstat || !mf_proc_thread_read_status(thread, &status))
		return false;
	// One count rises when a thread gets a CPU, and the other when it leaves it.
	bool is_queued = status.context_switches == looked.times_scheduled;
	bool has_waited = status.voluntary_switches != thread->waits_seen;
	thread->waits_seen = status.voluntary_switches;
	return is_queued && has_waited;
}

bool mf_proc_thread_is_ending(const struct mf_proc_thread *thread)
{
	char *text =
		mf_proc_read(thread->live->target.thread_directory, mf_thread_path(thread->tid, "stat").text, NULL);
	bool is_ending =
		text ? mf_proc_stat_field(text, MF_STAT_FLAGS) & MF_EXITING : errno == ENOENT || errno == ESRCH;
	free(text);
	return is_ending;
}

int mf_proc_thread_cpu(const struct mf_proc_thread *thread)
{
	return (int)mf_proc_read_stat(thread->live->target.thread_directory, mf_thread_path(thread->tid, "stat").text,
				      MF_STAT_CPU);
}

char mf_proc_thread_state_and_cpu(const struct mf_proc_thread *thread, int *cpu)
{
	char line[LINE_SIZE];
	char state = read_state(thread, line);
	*cpu = state ? (int)mf_proc_stat_field(line, MF_STAT_CPU) : 0;
	return state;
}

bool mf_proc_thread_read_activity(struct mf_proc_thread *thread, struct mf_activity *ret)
{
	char line[LINE_SIZE];
	if (!thread->lacks_schedstat) {
		if (read_line(thread, "schedstat", &thread->schedstat, line)) {
			char *rest;
			ret->run_time = strtoull(line, &rest, 10);
			ret->queue_time = strtoull(rest, &rest, 10);
			ret->times_scheduled = strtoull(rest, NULL, 10);
			if (ret->times_scheduled)
				return true;
		} else if (errno == ESRCH || errno == EMFILE || errno == ENFILE) { // a shortage fails the whole round
			return false;
		}
	}
	// A kernel without scheduler statistics still counts how often a thread has left the CPU. That count misses
	// only a thread that is on a CPU now.
	struct mf_proc_status status;
	if (!mf_proc_thread_read_status(thread, &status))
		return false;
	thread->lacks_schedstat = status.context_switches > 0 || !status.counts_switches;
	// Without that count, only a thread that job control has stopped is known to stay where it is.
	bool may_have_run = status.counts_switches ? status.state == 'R' : status.state != 'T';
	*ret = (struct mf_activity){ may_have_run ? mf_now() : 0, status.context_switches, 0 };
	return true;
}

static enum mf_run_state read_state_alone(const struct mf_proc_thread *thread, struct mf_position *ret)
{
	struct mf_proc_status status;
	if (thread->syscall_errno == ESRCH || !mf_proc_thread_read_status(thread, &status))
		return MF_RUN_STATE_GONE;
	if (!status.has_memory)
		return MF_RUN_STATE_NO_STACK;
	*ret = (struct mf_position){ .syscall = MF_NO_SYSCALL };
	bool is_leaving_stop = status.state == 't' && !status.tracer;
	return status.state == 'R' || is_leaving_stop ? MF_RUN_STATE_RUNNING : MF_RUN_STATE_WAITING;
}

enum mf_run_state mf_proc_thread_read_position(struct mf_proc_thread *thread, struct mf_position *ret)
{
	char line[LINE_SIZE];
	struct mf_proc_status status;
	thread->state_at_position = '\0';
	thread->syscall_errno = read_line(thread, "syscall", &thread->syscall, line) ? 0 : errno;
	if (thread->syscall_errno)
		return read_state_alone(thread, ret);
	// "running", or the call's number, its arguments unless the number is negative, sp and pc.
	char *rest;
	*ret = (struct mf_position){ .syscall = strtol(line, &rest, 10) };
	// Released by us or another tracer, a thread seems to wait until its CPU has taken up the wake-up.
	bool may_be_waking = rest != line && (thread->was_just_released || ret->syscall < 0);
	if (may_be_waking)
		thread->state_at_position = mf_proc_thread_state(thread);
	if (thread->state_at_position == 'R' && mf_proc_thread_read_status(thread, &status) && status.has_memory)
		return MF_RUN_STATE_RUNNING;
	thread->was_just_released = false;
	if (rest == line)
		return MF_RUN_STATE_RUNNING;
	if (ret->syscall < 0)
		ret->syscall = MF_NO_SYSCALL;
	for (size_t i = 0; ret->syscall != MF_NO_SYSCALL && i < MF_COUNT(mf_syscall_arguments); i++)
		mf_register_set(&ret->registers, mf_syscall_arguments[i], strtoull(rest, &rest, 16));
	mf_register_set(&ret->registers, MF_SP, strtoull(rest, &rest, 16));
	mf_register_set(&ret->registers, MF_PC, strtoull(rest, &rest, 16));
	return ret->registers.value[MF_SP] ? MF_RUN_STATE_WAITING : MF_RUN_STATE_NO_STACK;
}
