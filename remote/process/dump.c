#include "process/dump.h"

#include "capture/by_kernel.h"
#include "capture/frozen.h"
#include "diagnose/crash.h"
#include "diagnose/progress.h"
#include "diagnose/wait_graph.h"
#include "process/round.h"

// For a process that is caught in an exec.
#define EXEC_TRIES 5
// For a diagnosis that asks for the threads to be read again.
#define MAX_ROUNDS 4

static void start_diagnosis(struct mf_process *process, pid_t tid)
{
	mf_diagnosis_free(&process->diagnosis);
	mf_diagnosis_init(&process->diagnosis, &process->program, tid, process->wants);
	process->diagnosis.contents.inspection.choice = process->value_choice;
}

static bool begin_findings(struct mf_process *process)
{
	mf_diagnosis_begin(&process->diagnosis);
	MF_EACH(thread, &process->threads.list)
		if (!mf_diagnosis_add_thread(&process->diagnosis, &(*thread)->tracked))
			return false;
	return true;
}

static struct mf_error *no_such_thread(const struct mf_process *process, pid_t tid)
{
	return mf_error_new(MF_GONE, "process %d has no thread %d", process->target->pid, tid);
}

// Marks the threads that it has read as reported.
static struct mf_error *read_live_threads(struct mf_process *process, pid_t tid, struct mf_progress *progress)
{
	MF_VEC(struct mf_tracked_thread *) chosen = { 0 };
	if (!begin_findings(process))
		return mf_error_no_memory();
	MF_EACH(thread, &process->threads.list)
		if ((!tid || (*thread)->tracked.proc.tid == tid) && !mf_vec_push(&chosen, &(*thread)->tracked)) {
			mf_vec_free(&chosen);
			return mf_error_no_memory();
		}
	mf_progress_read(progress, &process->diagnosis.findings, process->diagnosis.tid);
	// Loading the copier takes longer than a whole dump of waiting threads, so that is left until one runs.
	if (process->program.flags & MF_KERNEL_FRAMES)
		mf_kernel_get_ready(&process->capture);
	else
		mf_kernel_update_order(&process->capture);
	struct mf_error *error =
		mf_read_threads_together(&process->capture, chosen.items, chosen.count, &process->diagnosis.observer);
	MF_EACH(thread, &chosen) {
		if ((*thread)->has_ended)
			process->threads.is_outdated = true;
		else
			mf_threads_find(&process->threads, (*thread)->proc.tid)->reported_in = process->round.number;
	}
	mf_vec_free(&chosen);
	return error;
}

static struct mf_error *read_live(struct mf_process *process, pid_t tid, struct mf_progress *progress)
{
	for (int try = 0; try < EXEC_TRIES; try++) {
		if (try) // an exec takes a while
			mf_sleep(MF_MILLISECOND << try);
		struct mf_error *error = mf_round_begin(process, MF_FOR_DUMP);
		if (error || (error = read_live_threads(process, tid, progress)))
			return error;
		if (!mf_round_end(process, process->threads.list.items, process->threads.list.count))
			continue;
		if (process->round.sample.thread_count)
			return NULL;
		if (tid)
			return no_such_thread(process, tid);
	}
	return mf_error_new(MF_GONE, "process %d is ending, or keeps replacing its program", process->target->pid);
}

static struct mf_error *dump_live(struct mf_process *process, pid_t tid, struct mf_progress *progress)
{
	uint64_t failures = mf_allocation_failures();
	start_diagnosis(process, tid);
	bool is_settled = false;
	for (int rounds = 1; !is_settled && rounds <= MAX_ROUNDS; rounds++) {
		// Any thread could change the values of the one that is wanted, so for values all are held.
		struct mf_error *error = read_live(process, process->wants ? 0 : tid, progress);
		if (error)
			return error;
		is_settled = mf_diagnosis_conclude(&process->diagnosis, rounds == MAX_ROUNDS, &process->round.sample);
		if (mf_allocation_failures() != failures)
			return mf_error_no_memory();
		mf_log(&process->notices.log, "round %d: %zu threads, %zu running, %zu stops%s", rounds,
		       process->round.sample.thread_count, process->round.sample.running,
		       process->round.sample.stop_count,
		       is_settled ? "" : "; a deadlock or the values are not yet certain");
	}
	if (!process->round.sample.thread_count)
		return no_such_thread(process, tid);
	struct mf_wait_graph *graph = process->wait_graph;
	process->diagnosis.descriptors.inventory = graph ? &graph->inventory : NULL;
	mf_diagnosis_finish(&process->diagnosis);
	mf_progress_attach(progress, &process->diagnosis.findings);
	MF_EACH(finding, &process->diagnosis.findings.list)
		finding->result.frozen = process->round.found_frozen && finding->result.state == MF_THREAD_BLOCKED;
	if (graph)
		mf_wait_graph_add(graph, &process->program, &process->diagnosis.findings);
	return NULL;
}

static bool list_frozen_threads(struct mf_process *process, const struct mf_core_thread *threads, size_t count)
{
	struct mf_tids tids = { 0 };
	bool stored = true;
	for (size_t i = 0; i < count; i++)
		stored &= mf_vec_push(&tids.list, threads[i].tid);
	mf_vec_sort(&tids.list, mf_compare_tids);
	stored = stored && mf_threads_set(&process->threads, NULL, &tids);
	mf_vec_free(&tids.list);
	return stored;
}

static int rank(const struct mf_thread *thread, pid_t pid)
{
	return thread->signal ? 0 : thread->tid == pid ? 1 : 2;
}

static int compare_threads(const void *left, const void *right, void *pid)
{
	const struct mf_thread *a = *(const struct mf_thread *const *)left;
	const struct mf_thread *b = *(const struct mf_thread *const *)right;
	int order = rank(a, *(pid_t *)pid) - rank(b, *(pid_t *)pid);
	return order ? order : MF_COMPARE(a->tid, b->tid);
}

static const struct mf_thread *read_frozen_thread(struct mf_process *process, const struct mf_core_thread *frozen)
{
	struct mf_tracked_thread *thread = &mf_threads_find(&process->threads, frozen->tid)->tracked;
	struct mf_thread *result = &thread->stack.result;
	bool has_stack = mf_read_frozen_thread(&process->capture, thread, &frozen->position);
	if (!has_stack)
		result->state = MF_THREAD_STOPPED;
	result->signal = frozen->signal;
	result->has_fault_address = frozen->has_fault_address;
	result->fault_address = frozen->fault_address;
	if (has_stack)
		mf_recover_fault_address(process->target, &process->capture.attempt.instant, result);
	return result;
}

struct mf_error *mf_dump_frozen(struct mf_process *process, pid_t tid, const struct mf_core_thread *threads,
				size_t count)
{
	struct mf_round *round = &process->round;
	struct mf_diagnosis *diagnosis = &process->diagnosis;
	start_diagnosis(process, tid);
	if (!list_frozen_threads(process, threads, count) || !begin_findings(process) ||
	    !mf_vec_reserve(&round->reported, count))
		return mf_error_no_memory();
	round->reported.count = 0;
	for (const struct mf_core_thread *thread = threads; thread < threads + count; thread++)
		if (!tid || thread->tid == tid)
			round->reported.items[round->reported.count++] = read_frozen_thread(process, thread);
	if (!round->reported.count)
		return mf_error_new(MF_GONE, "there is no thread %d", tid);
	qsort_r(round->reported.items, round->reported.count, sizeof(void *), compare_threads, &process->target->pid);
	round->sample = (struct mf_sample){ .thread_count = round->reported.count, .threads = round->reported.items };
	// A frozen target is held all the time.
	diagnosis->observer.before_hold(&diagnosis->observer);
	diagnosis->observer.during_hold(&diagnosis->observer);
	mf_diagnosis_conclude(diagnosis, true, &round->sample);
	mf_diagnosis_finish(diagnosis);
	round->sample.abort_message = mf_read_abort_message(&process->program, &diagnosis->texts);
	return NULL;
}

static struct mf_error *dump(struct mf_process *process, pid_t tid)
{
	if (process->kind == MF_TARGET_CORE)
		return mf_dump_frozen(process, tid, process->core->notes.threads.items,
				      process->core->notes.threads.count);
	struct mf_error *error = mf_process_require(process, MF_TARGET_LIVE);
	if (error)
		return error;
	struct mf_progress progress = { 0 };
	error = dump_live(process, tid, &progress);
	mf_progress_free(&progress);
	return error;
}

struct mf_error *mf_process_dump(struct mf_process *process, pid_t tid, const struct mf_sample **ret)
{
	uint64_t failures = mf_allocation_failures();
	return mf_round_deliver(process, failures, dump(process, tid), ret);
}
