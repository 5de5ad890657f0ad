// procfs.h: reading the small text files of /proc.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MF_COMM_SIZE 64
#define MF_ID_KINDS 3 // real, effective, saved

struct mf_proc_status {
	char name[MF_COMM_SIZE];
	char state; // R, S, D, T, t, Z, ...
	pid_t tgid, parent, tracer;
	size_t threads;
	pid_t inner_tid; // as the thread's own pid namespace counts
	bool namespaced;
	bool has_memory; // false for a kernel thread, and for a thread that is ending
	uid_t uid[MF_ID_KINDS];
	gid_t gid[MF_ID_KINDS];
	uint64_t permitted_capabilities, effective_capabilities;
	uint64_t caught_signals;		       // signal 1 is the lowest bit
	uint64_t context_switches, voluntary_switches; // the second are among the first
	bool counts_switches;			       // gVisor does not
};

// What tells the target's own files from others.
struct mf_identity {
	pid_t inner_pid; // as the target's own pid namespace counts
	uid_t uid[MF_ID_KINDS];
	uint64_t started_at; // in nanoseconds since 1970, a clock tick early at most
};

struct mf_process_path {
	char text[64];
};
// /proc/PID/NAME
struct mf_process_path mf_process_path(pid_t pid, const char *name);

// The whole file with a NUL after it, to be freed; or NULL and errno. `size` may be NULL.
char *mf_proc_read(int directory, const char *path, size_t *size);
// False leaves errno set.
bool mf_proc_read_status(int directory, const char *path, struct mf_proc_status *ret);
bool mf_proc_read_status_of(pid_t pid, struct mf_proc_status *ret);
enum mf_stat_field {
	MF_STAT_PARENT = 4,
	MF_STAT_FLAGS = 9,
	MF_STAT_USER_TIME = 14,
	MF_STAT_SYSTEM_TIME = 15,
	MF_STAT_START_TIME = 22,
	MF_STAT_CODE_START = 26,
	MF_STAT_STACK_START = 28,
	MF_STAT_CPU = 39,
	MF_STAT_ARGUMENTS_START = 48,
};
enum { MF_EXITING = 0x4, MF_FORKED_WITHOUT_EXEC = 0x40, MF_KERNEL_THREAD = 0x200000 }; // among the flags
// These give 0 on failure, or for a NULL text.
uint64_t mf_proc_stat_field(const char *text, enum mf_stat_field wanted);
uint64_t mf_proc_stat_start(const char *text); // in nanoseconds of CLOCK_BOOTTIME
uint64_t mf_proc_read_stat(int directory, const char *path, enum mf_stat_field wanted);
// Opens /proc/PID/task for reading, or gives -1 and errno.
int mf_open_thread_directory(pid_t pid);
bool mf_proc_identify(int thread_directory, struct mf_identity *ret);

static inline bool mf_proc_state_is_dead(char state)
{
	return state == 'Z' || state == 'X';
}
