#include "process/round.h"

#include "capture/by_stop.h"
#include "target/freezer.h"
#include "target/live_open.h"

#define TIME_TO_EXEC (250 * MF_MILLISECOND)	// after vfork
#define TIME_BETWEEN_LOOKS_AT_FREEZER MF_SECOND // in a profile

struct mf_error *mf_round_update_threads(struct mf_process *process)
{
	bool changed;
	struct mf_error *error = mf_threads_update(&process->threads, process->live, &changed);
	if (changed)
		mf_sleepers_forget(&process->sampling.sleepers);
	if (error)
		return error;
	if (changed)
		mf_log(&process->notices.log, "threads listed: %zu", process->threads.list.count);
	if (changed && process->round.number > 1) // new threads have new stacks
		mf_program_find_new_code(&process->program, MF_SUSPICION_WEAK);
	mf_runtimes_prepare(&process->program.runtimes, changed);
	return NULL;
}

// A thread that waits in generated code may have its callers, now that the code map has grown.
static void reconsider_gaps(struct mf_process *process)
{
	uint64_t serial = mf_code_map_serial(process->program.code_map);
	if (process->reviewed_serial == serial)
		return;
	process->reviewed_serial = serial;
	mf_sleepers_forget(&process->sampling.sleepers);
	MF_EACH(thread, &process->threads.list)
		if (!(*thread)->tracked.stack.result.complete)
			(*thread)->tracked.stack_generation = 0;
}

static struct mf_error *follow_exec(struct mf_process *process)
{
	struct mf_error *error = mf_live_bind_program(process->live);
	if (error)
		return error;
	mf_log(&process->notices.log, "the process has called exec");
	mf_sleepers_forget(&process->sampling.sleepers);
	mf_threads_clear(&process->threads);
	return mf_program_start(&process->program);
}

static struct mf_error *catch_up(struct mf_process *process)
{
	struct mf_program *program = &process->program;
	struct mf_live *live = process->live;
	struct mf_error *error = NULL;
	uint64_t now = mf_now();
	bool is_due = now >= program->mappings_expire;
	if (live->exec_unfinished || !mf_live_same_program(live) ||
	    ((is_due || now - program->started_at < TIME_TO_EXEC) && mf_live_left_parents_program(live)))
		error = follow_exec(process);
	else if (is_due && !(error = mf_program_refresh(program)))
		reconsider_gaps(process);
	return error ? error : mf_round_update_threads(process);
}

struct mf_error *mf_round_begin(struct mf_process *process, enum mf_purpose purpose)
{
	process->notices.log.is_deferred = false;
	process->round.number++;
	mf_program_set_purpose(&process->program, purpose);
	mf_capture_begin_round(&process->capture);
	struct mf_error *error = catch_up(process);
	// An exec in the middle of catching up looks like the end of the process.
	if (error && mf_error_kind(error) == MF_GONE && process->live->witness.fd >= 0) {
		mf_error_free(error);
		error = catch_up(process);
	}
	if (!error)
		mf_program_notice_unread_python(&process->program);
	return error;
}

static void report(struct mf_round *round, const struct mf_thread *thread, pid_t pid)
{
	// Ids wrap around, so the main thread's need not be the lowest.
	if (mf_vec_push(&round->reported, thread) && thread->tid == pid) {
		const struct mf_thread **reported = round->reported.items;
		memmove(reported + 1, reported, (round->reported.count - 1) * sizeof(void *));
		reported[0] = thread;
	}
}

static bool program_has_lasted(const struct mf_process *process)
{
	bool began_in_exec = process->live->exec_unfinished && !process->target->entry_point;
	return mf_live_same_program(process->live) && !began_in_exec;
}

static void lose_to_exec(struct mf_process *process, struct mf_stack *stack)
{
	mf_stack_set_lost(stack, &process->program.sites, stack->result.tid, stack->result.state,
			  "the process ended or called exec");
}

static void look_at_freezer(struct mf_process *process)
{
	struct mf_round *round = &process->round;
	round->found_frozen = false;
	if (process->capture.running ||
	    (process->program.purpose == MF_FOR_SAMPLE && mf_now() < round->next_look_at_freezer))
		return;
	round->next_look_at_freezer = mf_now() + TIME_BETWEEN_LOOKS_AT_FREEZER;
	round->found_frozen = mf_is_in_frozen_cgroup(process->live, process->live->reader);
	if (round->found_frozen)
		mf_notice(&process->notices,
			  "process %d was found frozen: its threads cannot run until its cgroup is thawed",
			  process->target->pid);
}

static void fill_sample(struct mf_process *process, enum mf_capture_kind kind)
{
	struct mf_round *round = &process->round;
	round->sample = (struct mf_sample){
		.threads = round->reported.items,
		.thread_count = round->reported.count,
		.dropped_threads = round->dropped.items,
		.dropped = round->dropped.count,
		.stop_ns = process->capture.stop_ns.items,
		.stop_count = process->capture.stop_ns.count,
		.kernel_wait_ns = process->capture.kernel_wait_ns,
		.running = process->capture.running,
		.capture = kind,
	};
}

bool mf_round_end(struct mf_process *process, struct mf_listed_thread *const *threads, size_t count)
{
	struct mf_round *round = &process->round;
	bool is_sound = program_has_lasted(process);
	round->reported.count = round->dropped.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct mf_listed_thread *thread = threads[i];
		const struct mf_thread *result = &thread->tracked.stack.result;
		if (thread->reported_in == round->number && is_sound) {
			report(round, result, process->target->pid);
		} else if (thread->reported_in == round->number || thread->dropped_in == round->number) {
			if (!is_sound) {
				lose_to_exec(process, &thread->tracked.stack);
				thread->tracked.stack_generation = 0;
			}
			if (!mf_vec_push(&round->dropped, result))
				break;
		}
	}
	mf_warn_of_quota(&process->capture);
	look_at_freezer(process);
	fill_sample(process, process->capture.kernel.is_ready ? MF_CAPTURE_KERNEL : MF_CAPTURE_PTRACE);
	return is_sound;
}

void mf_round_end_harvest(struct mf_process *process)
{
	struct mf_round *round = &process->round;
	struct mf_harvester *harvester = &process->sampling.harvester;
	bool has_lasted = !harvester->stacks_used || program_has_lasted(process);
	round->reported.count = round->dropped.count = 0;
	for (size_t i = 0; i < harvester->stacks_used; i++) {
		struct mf_stack *stack = &harvester->stacks.items[i];
		// The copies were taken before the end. What could not be read since has left a gap.
		if (!has_lasted && !stack->result.complete)
			lose_to_exec(process, stack);
		if (!(stack->is_lost ? mf_vec_push(&round->dropped, &stack->result) :
				       mf_vec_push(&round->reported, &stack->result)))
			break;
	}
	for (enum mf_loss loss = 0; loss < MF_LOSSES; loss++)
		for (uint32_t i = 0; i < harvester->losses[loss]; i++)
			if (!mf_vec_push(&round->dropped, &harvester->lost[loss].result))
				break;
	look_at_freezer(process);
	fill_sample(process, MF_CAPTURE_CLOCK);
}

struct mf_error *mf_round_deliver(struct mf_process *process, uint64_t failures_before, struct mf_error *error,
				  const struct mf_sample **ret)
{
	error = mf_process_end_call(process, failures_before, error);
	if (!error)
		*ret = &process->round.sample;
	return error;
}
