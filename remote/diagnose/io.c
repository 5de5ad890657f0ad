#include "diagnose/io.h"

#include "arch/syscalls.h"
#include "diagnose/watched.h"
#include "target/restart.h"

#include <sys/wait.h>

// With more descriptors, the thread is a server waiting for its clients, and who they are is not worth a search.
#define MAX_WITH_PEERS 4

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

static void list_descriptors(struct mf_finding *finding, const struct mf_watched *watched,
			     struct mf_descriptors *descriptors, struct mf_pool *texts)
{
	const struct mf_descriptor *listed[MF_MAX_WATCHED];
	size_t count = MF_MIN(watched->count, MF_MAX_WATCHED);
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
		struct mf_watched watched = mf_list_watched(program, &memory, finding->thread, syscall);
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
