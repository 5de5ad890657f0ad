// host.c: a thread's stack for a debugger, which shows it on frames of its own.
//
// We walk the whole stack as for any target. The debugger finds each of its frames in the result by its stack
// pointer, and so learns whether to hide it, which Python frames it runs, and, in generated code, who called it.
#include "target/host.h"
#include "capture/frozen.h"
#include "process/dump.h"
#include "process/round.h"

struct mf_error *mf_host_refresh(struct mf_process *process)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_error *error = mf_process_require(process, MF_TARGET_HOST);
	if (error)
		return error;
	mf_snapshot_close(&process->host_result.memory);
	error = mf_program_refresh(&process->program);
	if (!error)
		mf_runtimes_prepare(&process->program.runtimes, true);
	return mf_process_end_call(process, failures, error);
}

void mf_host_set_search(struct mf_process *process, mf_host_search search)
{
	if (process->kind == MF_TARGET_HOST)
		mf_host_target_set_search(process->frozen, search);
}

bool mf_host_may_be_generated(const struct mf_process *process, uint64_t address)
{
	const struct mf_module *module = mf_modules_find(&process->program.modules, address);
	return !module || (module->tried && !module->loaded);
}

struct mf_position mf_host_position(const struct mf_host_registers *registers, long syscall)
{
	_Static_assert(MF_COUNT(registers->value) == MF_REGISTER_COUNT, "a host's registers are ours");
	struct mf_position position = { .registers.known = registers->known & MF_ALL_REGISTERS,
					.thread_pointer = registers->thread_pointer };
	memcpy(position.registers.value, registers->value, sizeof registers->value);
	mf_position_set_syscall(&position, syscall);
	return position;
}

static struct mf_error *walk(struct mf_process *process, pid_t tid, const struct mf_position *position)
{
	struct mf_tids only = { { &tid, 1, 1 } };
	mf_threads_clear(&process->threads);
	if (!mf_threads_set(&process->threads, NULL, &only))
		return mf_error_no_memory();
	struct mf_tracked_thread *thread = &process->threads.list.items[0]->tracked;
	if (!mf_read_frozen_thread(&process->capture, thread, position))
		return mf_error_new(MF_BAD_DATA, "the stack of thread %d cannot be read: %s", tid,
				    thread->stack.result.gap_reason);
	return mf_host_result_set_stack(&process->host_result, &process->capture.attempt.instant) ?
		       NULL :
		       mf_error_no_memory();
}

struct mf_error *mf_host_walk(struct mf_process *process, pid_t tid, const struct mf_host_registers *registers,
			      const struct mf_host_stack **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_error *error = mf_process_require(process, MF_TARGET_HOST);
	if (error)
		return error;
	struct mf_position position = mf_host_position(registers, MF_NO_SYSCALL);
	error = mf_process_end_call(process, failures, walk(process, tid, &position));
	if (!error)
		*ret = &process->host_result.stack;
	return error;
}

static struct mf_error *dump(struct mf_process *process, const struct mf_host_thread *threads, size_t count)
{
	struct mf_core_thread *frozen = mf_calloc(count + 1, sizeof *frozen);
	if (!frozen)
		return mf_error_no_memory();
	for (size_t i = 0; i < count; i++) {
		frozen[i].tid = threads[i].tid;
		frozen[i].position = mf_host_position(&threads[i].registers, threads[i].syscall);
	}
	mf_threads_clear(&process->threads);
	struct mf_error *error = mf_dump_frozen(process, 0, frozen, count);
	free(frozen);
	return error;
}

struct mf_error *mf_host_dump(struct mf_process *process, const struct mf_host_thread *threads, size_t count,
			      const struct mf_sample **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_error *error = mf_process_require(process, MF_TARGET_HOST);
	return error ? error : mf_round_deliver(process, failures, dump(process, threads, count), ret);
}
