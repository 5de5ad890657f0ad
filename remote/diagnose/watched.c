#include "diagnose/watched.h"

#include "arch/syscalls.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>

#define MAX_POLLED 65536

static void add(struct mf_watched *watched, int fd)
{
	if (fd >= 0 && watched->count++ < MF_MAX_WATCHED)
		watched->fds[watched->count - 1] = fd;
}

static void add_polled(struct mf_watched *watched, struct mf_snapshot *memory, uint64_t array, uint64_t count)
{
	struct pollfd entry;
	for (uint64_t i = 0;
	     i < MF_MIN(count, MAX_POLLED) && mf_snapshot_read(memory, array + i * sizeof entry, &entry, sizeof entry);
	     i++)
		add(watched, entry.fd);
}

static void add_selected(struct mf_watched *watched, struct mf_snapshot *memory, const struct mf_position *position)
{
	enum { SETS = 3, BITS = MF_WORD * CHAR_BIT };
	int count = MF_MIN((int)mf_syscall_argument(position, 0), MAX_POLLED);
	uint64_t bits = 0;
	for (int fd = 0; fd < count; fd++, bits >>= 1) {
		for (size_t i = 1; fd % BITS == 0 && i <= SETS; i++) {
			uint64_t set = mf_syscall_argument(position, i);
			bits |= set ? mf_snapshot_word_or_zero(memory, set + (uint64_t)fd / CHAR_BIT) : 0;
		}
		if (bits & 1)
			add(watched, fd);
	}
}

// Without /proc, the epoll descriptor has to stand for the descriptors that it watches.
static void add_epolled(struct mf_watched *watched, int thread_directory, pid_t tid, int epoll)
{
	static const char key[] = "\ntfd:";
	char name[sizeof "fdinfo/-2147483648"];
	snprintf(name, sizeof name, "fdinfo/%d", epoll);
	char *text = mf_proc_read(thread_directory, mf_thread_path(tid, name).text, NULL);
	for (const char *line = text; line && (line = strstr(line, key)); line++)
		add(watched, (int)strtol(line + strlen(key), NULL, 10));
	if (!watched->count)
		add(watched, epoll);
	free(text);
}

struct mf_watched mf_list_watched(struct mf_program *program, struct mf_snapshot *memory,
				  const struct mf_tracked_thread *thread, long syscall)
{
	struct mf_watched watched = { 0 };
	uint64_t first = mf_syscall_argument(&thread->position, 0);
	enum mf_awaited_files awaited = mf_syscall_awaited_files(syscall);
	if (awaited == MF_AWAITS_POLL_ARRAY)
		add_polled(&watched, memory, first, (uint32_t)mf_syscall_argument(&thread->position, 1));
	else if (awaited == MF_AWAITS_SELECT_SETS)
		add_selected(&watched, memory, &thread->position);
	else if (awaited == MF_AWAITS_EPOLL_SET)
		add_epolled(&watched, program->target->thread_directory, thread->proc.tid, (int)first);
	else if (awaited == MF_AWAITS_FIRST_ARGUMENT)
		add(&watched, (int)first);
	return watched;
}
