#include "diagnose/causes.h"

#include "arch/syscalls.h"
#include "diagnose/descriptors.h"
#include "diagnose/watched.h"
#include "target/restart.h"

#define MAX_EXAMINED 8 // descriptors of one wait
#define MAX_TEXTS 1000 // a program that keeps opening new files must not make a profile grow for ever

struct awaited {
	enum mf_cause cause;
	const char *text;
	bool lacks_address;
};

static const char *keep_text(struct mf_causes *causes, const char *text)
{
	if (!text || (causes->texts.by_hash.count >= MAX_TEXTS && !mf_pool_has_string(&causes->texts, text)))
		return NULL;
	return mf_pool_string(&causes->texts, text);
}

static struct mf_socket_cache *sockets_of(struct mf_causes *causes)
{
	return causes->shared_sockets ? causes->shared_sockets : &causes->own_sockets;
}

static struct awaited describe_file(struct mf_causes *causes, const struct mf_open_file *file)
{
	const char *type = file->result.type ? file->result.type : "";
	if (strcmp(type, "socket") == 0) {
		const struct mf_known_socket *known = mf_socket_cache_get(sockets_of(causes), file->inode);
		return known ? (struct awaited){ known->cause,
						 .text = keep_text(causes, *known->address ? known->address : NULL) } :
			       (struct awaited){ MF_CAUSE_SOCKET, .lacks_address = true };
	}
	if (strcmp(type, "file") == 0)
		return (struct awaited){ MF_CAUSE_FILE, .text = keep_text(causes, file->result.name) };
	return (struct awaited){ .cause = strcmp(type, "pipe") == 0 ? MF_CAUSE_PIPE :
					  *type			    ? MF_CAUSE_EVENTS :
								      MF_CAUSE_UNKNOWN };
}

// A pipe or an eventfd beside a socket is there to end the wait early, so the later cause in the enum prevails.
static struct awaited describe_files(struct mf_causes *causes, const struct mf_target *target, pid_t tid,
				     const struct mf_watched *watched)
{
	struct mf_pool texts = { 0 };
	struct mf_descriptors descriptors = { target->pid, target->thread_directory, .texts = &texts };
	for (size_t i = 0; i < watched->count; i++)
		mf_descriptors_add(&descriptors, tid, watched->fds[i], false);
	size_t count = descriptors.all.count;
	mf_socket_cache_learn(sockets_of(causes), &descriptors);
	struct awaited chosen = { 0 };
	bool lacks_address = false;
	for (size_t i = 0; i < count; i++) {
		struct awaited awaited = describe_file(causes, descriptors.all.items[i]);
		lacks_address |= awaited.lacks_address;
		if (awaited.cause > chosen.cause || (awaited.cause == chosen.cause && !chosen.text))
			chosen = awaited;
	}
	chosen.lacks_address = lacks_address;
	mf_descriptors_free(&descriptors);
	mf_pool_free(&texts);
	return chosen;
}

static enum mf_cause cause_of_call(long syscall)
{
	switch (syscall) {
	case SYS_futex:
		return MF_CAUSE_LOCK;
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		return MF_CAUSE_SLEEP;
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		return MF_CAUSE_SIGNAL;
	case SYS_wait4:
	case SYS_waitid:
		return MF_CAUSE_CHILD;
	default:
		// To list an epoll set would take its lock, and time for each of a server's connections.
		return mf_syscall_awaited_files(syscall) == MF_AWAITS_EPOLL_SET ? MF_CAUSE_EVENTS : MF_CAUSE_UNKNOWN;
	}
}

// A short wait may be over by now, and its arguments overwritten. The copy of the thread's stack still has them.
static struct mf_snapshot *memory_of(struct mf_causes *causes, struct mf_capture *capture,
				     const struct mf_tracked_thread *thread)
{
	struct mf_instant *instant = &capture->attempt.instant;
	if (instant->tid == thread->proc.tid && instant->time == thread->stack.result.time_ns &&
	    mf_snapshot_reads_through(&instant->snapshot))
		return &instant->snapshot;
	mf_snapshot_cache_present(&causes->memory, capture->program->target);
	return &causes->memory;
}

static struct awaited describe_wait(struct mf_causes *causes, struct mf_capture *capture,
				    const struct mf_tracked_thread *thread)
{
	struct mf_program *program = capture->program;
	const struct mf_thread *result = &thread->stack.result;
	if (result->state == MF_THREAD_STOPPED || result->cause == MF_CAUSE_GIL)
		return (struct awaited){ .cause =
						 result->state == MF_THREAD_STOPPED ? MF_CAUSE_STOPPED : MF_CAUSE_GIL };
	long syscall = mf_syscall_before_restart(program->target, &thread->position);
	struct awaited awaited = { .cause = cause_of_call(syscall) };
	enum mf_awaited_files files = mf_syscall_awaited_files(syscall);
	if (!awaited.cause && files != MF_AWAITS_NO_FILE) {
		struct mf_watched watched =
			mf_list_watched(program, memory_of(causes, capture, thread), thread, syscall);
		if (watched.count > MAX_EXAMINED)
			awaited.cause = MF_CAUSE_EVENTS;
		else if (watched.count)
			awaited = describe_files(causes, program->target, thread->proc.tid, &watched);
		else if (files != MF_AWAITS_FIRST_ARGUMENT)
			awaited.cause = MF_CAUSE_SLEEP;
	}
	if (syscall == SYS_accept || syscall == SYS_accept4)
		awaited.cause = MF_CAUSE_LISTENER;
	if (!awaited.cause)
		awaited.text = keep_text(causes, result->syscall);
	return awaited;
}

// Gives the spell's age. The clock's copies can be older than a survey that was made before their harvest.
static uint64_t follow(struct mf_spell *spell, uint64_t key, uint64_t time)
{
	if (time < spell->first_seen)
		return 0;
	if (key != spell->key || !key)
		*spell = (struct mf_spell){ key, time };
	return time - spell->first_seen;
}

void mf_time_stack(struct mf_stack *stack, uint64_t time, struct mf_spells *spells)
{
	if (stack->is_lost)
		return;
	stack->result.turn_ns = follow(&spells->turn, stack->turn_key, time);
	stack->result.collection_ns =
		stack->collection_key ? follow(&spells->collection, stack->collection_key, time) : 0;
}

void mf_explain_thread(struct mf_causes *causes, struct mf_capture *capture, struct mf_tracked_thread *thread,
		       struct mf_spells *spells)
{
	struct mf_thread *result = &thread->stack.result;
	uint64_t time = result->state == MF_THREAD_RUNNING && result->time_ns ? result->time_ns : mf_now();
	mf_time_stack(&thread->stack, time, spells);
	if (result->state == MF_THREAD_RUNNING)
		return;
	uint64_t key = mf_mix(thread->activity.run_time, thread->activity.times_scheduled + 1);
	if (key != spells->wait.key || spells->lacks_address) {
		struct awaited awaited = describe_wait(causes, capture, thread);
		spells->cause = awaited.cause;
		spells->awaited = awaited.text;
		spells->lacks_address = awaited.lacks_address;
	}
	result->wait_ns = follow(&spells->wait, key, time);
	result->cause = spells->cause;
	result->awaited = spells->awaited;
}

void mf_causes_free(struct mf_causes *causes)
{
	mf_pool_free(&causes->texts);
	mf_socket_cache_clear(&causes->own_sockets);
	mf_snapshot_free(&causes->memory);
}
