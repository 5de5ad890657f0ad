#include "diagnose/io.h"

#include "arch/syscalls.h"
#include "target/restart.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>

#define MAX_LISTED 16
#define MAX_POLLED 65536
// With more descriptors, the thread is a server waiting for its clients, and who they are is not worth a search.
#define MAX_WITH_PEERS 4

struct watched {
	int fds[MAX_LISTED];
	size_t count; // may be more than MAX_LISTED
};

static void add(struct watched *watched, int fd)
{
	if (fd >= 0 && watched->count++ < MAX_LISTED)
		watched->fds[watched->count - 1] = fd;
}

static void add_polled(struct watched *watched, struct mf_snapshot *memory, uint64_t array, uint64_t count)
{
	struct pollfd entry;
	for (uint64_t i = 0;
	     i < MF_MIN(count, MAX_POLLED) && mf_snapshot_read(memory, array + i * sizeof entry, &entry, sizeof entry);
	     i++)
		add(watched, entry.fd);
}

static void add_selected(struct watched *watched, struct mf_snapshot *memory, const struct mf_position *position)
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
static void add_epolled(struct watched *watched, int thread_directory, pid_t tid, int epoll)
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

static struct watched list_watched(struct mf_program *program, struct mf_snapshot *memory,
				   const struct mf_tracked_thread *thread, long syscall)
{
	struct watched watched = { 0 };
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

static void describe_child(struct mf_finding *finding, long syscall, struct mf_pool *texts)
{
	pid_t first = (pid_t)mf_syscall_argument(&finding->thread->position, 0);
	pid_t second = (pid_t)mf_syscall_argument(&finding->thread->position, 1);
	pid_t pid = syscall == SYS_wait4 ? MF_MAX(first, 0) : first == P_PID ? second : 0;
	finding->wait = (struct mf_wait){
		MF_WAIT_CHILD,
		"child",
		pid ? mf_pool_format(texts, "waits for child process %d", pid) : "waits for a child process",
		.pid = pid,
	};
}

static void list_descriptors(struct mf_finding *finding, const struct watched *watched,
			     struct mf_descriptors *descriptors, struct mf_pool *texts)
{
	const struct mf_descriptor *listed[MAX_LISTED];
	size_t count = MF_MIN(watched->count, MAX_LISTED);
	for (size_t i = 0; i < count; i++)
		if (!(listed[i] = mf_descriptors_add(descriptors, finding->result.tid, watched->fds[i],
						     count <= MAX_WITH_PEERS)))
			return;
	const void *kept = mf_pool_bytes(texts, listed, count * sizeof(void *));
	if (kept)
		finding->wait = (struct mf_wait){ MF_WAIT_IO, "io", .descriptor_count = watched->count,
						  .descriptors_listed = count, .descriptors = kept };
}

void mf_describe_io(struct mf_program *program, struct mf_findings *findings, struct mf_descriptors *descriptors,
		    struct mf_pool *texts)
{
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, program->target);
	MF_EACH(finding, &findings->list) {
		long syscall = finding->result.tid ?
				       mf_syscall_before_restart(program->target, &finding->thread->position) :
				       MF_NO_SYSCALL;
		struct watched watched = list_watched(program, &memory, finding->thread, syscall);
		if (syscall == SYS_wait4 || syscall == SYS_waitid)
			describe_child(finding, syscall, texts);
		else if (watched.count)
			list_descriptors(finding, &watched, descriptors, texts);
	}
	mf_snapshot_free(&memory);
	mf_descriptors_describe(descriptors);
	MF_EACH(finding, &findings->list) {
		struct mf_wait *wait = &finding->wait;
		if (wait->descriptor_count == 1)
			wait->text = mf_pool_format(texts, "waits for %s", wait->descriptors[0]->text);
		else if (wait->descriptor_count)
			wait->text = mf_pool_format(texts, "waits for any of %zu descriptors", wait->descriptor_count);
		if (wait->text)
			finding->result.wait = wait;
	}
}
