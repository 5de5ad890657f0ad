#include "diagnose/stalled.h"

#include "arch/syscalls.h"
#include "diagnose/asleep.h"
#include "diagnose/handlers.h"
#include "runtime/fork_server.h"
#include "runtime/futex_wait.h"
#include "target/restart.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

uint64_t mf_shared_memory_key(const struct mf_mapping *mapping)
{
	uint64_t identity[] = { mapping->device, mapping->inode };
	return mf_hash_bytes(identity, sizeof identity);
}

// Anyone may yet open a FIFO, or connect to a socket that has a name.
static bool is_private_channel(const struct mf_open_file *file)
{
	return file->peer_inode && !file->result.local_address && !file->result.remote_address;
}

static bool copy_ends(struct mf_target *target, const struct mf_finding *finding, struct mf_pool *texts,
		      struct mf_stalled_thread *ret)
{
	const struct mf_wait *wait = &finding->wait;
	const struct mf_position *position = &finding->thread->position;
	long call = mf_syscall_before_restart(target, position);
	bool reads = call == SYS_read || call == SYS_readv;
	bool writes = call == SYS_write || call == SYS_writev;
	if (wait->descriptors_listed < wait->descriptor_count ||
	    (!reads && !writes && !mf_syscall_polls_for_ever(position, call)))
		return false;
	for (size_t i = 0; i < wait->descriptors_listed; i++) {
		const struct mf_open_file *file = (const struct mf_open_file *)wait->descriptors[i];
		// A poll that the process itself can end is an idle event loop, which a signal wakes in that way.
		bool is_event_loop = !reads && !writes && (file->is_own_peer || !file->wants_peer);
		if (!is_private_channel(file) || is_event_loop || !mf_vec_push(&ret->ends, mf_other_end(file)))
			return false;
	}
	ret->may_be_idle = !writes;
	if (reads || writes)
		ret->text = mf_pool_format(texts, "waits for %s %s", reads ? "data from" : "room in",
					   wait->descriptors[0]->text);
	return true;
}

// For a wait in futex of which we do not know who has to act.
static bool copy_futex_wait(struct mf_target *target, const struct mf_finding *finding, struct mf_stalled_thread *ret)
{
	const struct mf_tracked_thread *thread = finding->thread;
	struct mf_futex_wait wait;
	// A main thread that waits so may be idle until a signal comes, since Python's handlers run there.
	if (ret->tid == target->pid || !mf_read_futex_wait(target, &thread->position, thread->proc.inner_tid, &wait) ||
	    wait.has_timeout)
		return false;
	const struct mf_mapping *mapping = mf_mappings_find(&target->mappings, wait.address);
	ret->need = wait.is_shared && (!mapping || mapping->inode) ? MF_NEEDS_SHARER : MF_NEEDS_OWN_PROCESS;
	ret->memory = mapping ? mf_shared_memory_key(mapping) : 0;
	return mapping || !wait.is_shared;
}

static bool is_fork_server(const struct mf_sites *sites, const struct mf_thread *thread)
{
	const char *innermost = NULL;
	for (size_t i = 0; i < thread->depth; i++) {
		const struct mf_site_key *key = &sites->all.items[thread->sites[i]]->key;
		if (key->kind != MF_FRAME_PYTHON || !key->file)
			continue;
		if (innermost)
			return mf_is_idle_fork_server(innermost, key->file);
		innermost = key->file;
	}
	return false;
}

static bool copy_wait(const struct mf_program *program, const struct mf_finding *finding, struct mf_pool *texts,
		      struct mf_stalled_thread *ret)
{
	struct mf_target *target = program->target;
	const struct mf_thread *thread = &finding->result;
	const struct mf_wait *wait = thread->wait;
	ret->tid = thread->tid;
	ret->wakes_on_timer = thread->gil == MF_GIL_WAITING;
	bool sleeps = thread->state == MF_THREAD_BLOCKED && !thread->uninterruptible && !thread->frozen;
	if (!thread->tid || !(sleeps || ret->wakes_on_timer) || (wait && wait->has_timeout))
		return false;
	ret->text = wait ? mf_pool_string(texts, wait->text) : "waits in futex";
	if (wait && wait->tid) {
		ret->need = MF_NEEDS_THREAD;
		ret->other = wait->tid;
		return true;
	}
	if (wait && wait->kind == MF_WAIT_CHILD) {
		ret->need = MF_NEEDS_CHILD;
		ret->other = wait->process;
		return wait->process || !wait->pid;
	}
	if (wait && wait->kind == MF_WAIT_IO && is_fork_server(&program->sites, thread)) {
		ret->need = MF_NEEDS_CHILD;
		ret->text = "waits for a child process, as multiprocessing's fork server";
		return true;
	}
	if (wait && wait->kind == MF_WAIT_FILE_LOCK) {
		ret->need = MF_NEEDS_FILE_LOCK;
		return mf_read_lock_request(target, finding->thread, &ret->request);
	}
	ret->need = MF_NEEDS_PEER;
	return wait && wait->kind == MF_WAIT_IO ? copy_ends(target, finding, texts, ret) :
						  copy_futex_wait(target, finding, ret);
}

static bool is_same_wait(const struct mf_position *a, const struct mf_position *b)
{
	return a->registers.value[MF_SP] == b->registers.value[MF_SP] &&
	       mf_syscall_argument(a, 0) == mf_syscall_argument(b, 0) &&
	       (a->syscall == b->syscall || b->syscall == SYS_restart_syscall);
}

static bool note_activity(struct mf_tracked_thread *thread, uint64_t deadline, struct mf_activity *ret)
{
	*ret = thread->activity;
	if (!thread->proc.releases)
		return thread->was_waiting;
	struct mf_position position;
	return mf_await_sleep(&thread->proc, deadline, &position) && is_same_wait(&thread->position, &position) &&
	       mf_proc_thread_read_activity(&thread->proc, ret);
}

static bool copy_threads(const struct mf_program *program, const struct mf_findings *findings, struct mf_pool *texts,
			 struct mf_stalled_process *process)
{
	if (!mf_vec_reserve(&process->threads, findings->list.count))
		return false;
	MF_EACH(finding, &findings->list) {
		struct mf_stalled_thread *thread = &process->threads.items[process->threads.count++];
		*thread = (struct mf_stalled_thread){ 0 };
		if (!copy_wait(program, finding, texts, thread) || !thread->text)
			return false;
	}
	uint64_t deadline = mf_now() + MF_TIME_TO_FALL_ASLEEP;
	MF_EACH(thread, &process->threads)
		if (!thread->wakes_on_timer &&
		    !note_activity(mf_findings_find(findings, thread->tid)->thread, deadline, &thread->activity))
			return false;
	return true;
}

static bool note_handlers(struct mf_stalled_process *process)
{
	const struct mf_stalled_thread *main_thread = mf_stalled_find_thread(process, process->pid);
	struct mf_proc_status status;
	if (!main_thread || !mf_proc_read_status_of(process->pid, &status))
		return false;
	process->is_supervisor =
		(main_thread->need == MF_NEEDS_CHILD || main_thread->may_be_idle) && mf_takes_commands(&status);
	return !mf_may_have_alarm(&status);
}

struct mf_stalled_process *mf_stalled_copy(const struct mf_program *program, const struct mf_findings *findings,
					   struct mf_pool *texts)
{
	struct mf_stalled_process *process = mf_calloc(1, sizeof *process);
	if (!process)
		return NULL;
	process->pid = program->target->pid;
	if (copy_threads(program, findings, texts, process) && note_handlers(process))
		return process;
	mf_stalled_free(process);
	return NULL;
}

// A thread that was woken, and has had no CPU yet, shows only by its state.
static bool has_slept(struct mf_live *live, const struct mf_stalled_thread *thread)
{
	struct mf_proc_thread proc;
	struct mf_activity now;
	mf_proc_thread_init(&proc, live, thread->tid);
	bool has_slept = mf_proc_thread_state(&proc) == 'S' && mf_proc_thread_read_activity(&proc, &now) &&
			 mf_activity_equal(now, thread->activity);
	mf_proc_thread_deinit(&proc);
	return has_slept;
}

bool mf_stalled_is_unchanged(const struct mf_stalled_process *process)
{
	struct mf_proc_status status;
	if (!mf_proc_read_status_of(process->pid, &status) || status.threads != process->threads.count)
		return false;
	struct mf_live live = { .target.thread_directory = mf_opened(open(mf_process_path(process->pid, "task").text,
									  O_PATH | O_DIRECTORY | O_CLOEXEC)) };
	if (live.target.thread_directory < 0)
		return false;
	bool is_unchanged = true;
	MF_EACH(thread, &process->threads)
		is_unchanged = is_unchanged && (thread->wakes_on_timer || has_slept(&live, thread));
	close(live.target.thread_directory);
	return is_unchanged;
}

static int compare_tid_with_thread(const void *tid, const void *thread)
{
	return MF_COMPARE(*(const pid_t *)tid, ((const struct mf_stalled_thread *)thread)->tid);
}

struct mf_stalled_thread *mf_stalled_find_thread(const struct mf_stalled_process *process, pid_t tid)
{
	return process->threads.count ? bsearch(&tid, process->threads.items, process->threads.count,
						sizeof(struct mf_stalled_thread), compare_tid_with_thread) :
					NULL;
}

void mf_stalled_free(struct mf_stalled_process *process)
{
	MF_EACH(thread, &process->threads)
		mf_vec_free(&thread->ends);
	mf_vec_free(&process->threads);
	mf_vec_free(&process->children.list);
	free(process);
}
