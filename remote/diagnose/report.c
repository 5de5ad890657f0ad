// report.c: a dump as the user gets it: the stacks, with what each thread waits for and which of them never can go on.
#include "capture/hold.h"
#include "diagnose/contents.h"
#include "diagnose/cycles.h"
#include "diagnose/io.h"
#include "diagnose/locks.h"

#define MAX_DUMPS 4

struct mf_report {
	struct mf_observer observer; // first, so that its functions can find the rest
	struct mf_process *process;
	pid_t tid; // 0 for all
	bool out_of_memory, collecting;
	struct mf_snapshot memory;
	struct mf_findings findings;
	struct mf_cycles cycles;
	struct mf_contents contents;
	struct mf_descriptors descriptors;
	struct mf_pool texts;
};

static void destroy(struct mf_report *report)
{
	mf_snapshot_free(&report->memory);
	mf_vec_free(&report->findings.list);
	mf_cycles_free(&report->cycles);
	mf_contents_free(&report->contents);
	mf_descriptors_free(&report->descriptors);
	mf_pool_free(&report->texts);
	free(report);
}

// Examines the threads that have been copied since the last call.
static void examine(struct mf_report *report, bool rereads_owners)
{
	mf_snapshot_cache_present(&report->memory, report->process->target);
	MF_EACH(finding, &report->findings.list) {
		bool is_new = finding->copies != finding->thread->copies &&
			      (!report->tid || finding->thread->proc.tid == report->tid);
		finding->copies = finding->thread->copies;
		if (is_new)
			mf_identify_lock(report->process, &report->memory, finding);
		if (is_new || rereads_owners)
			mf_read_lock_owner(report->process, &report->memory, finding);
	}
}

static void begin(struct mf_observer *observer)
{
	struct mf_report *report = (struct mf_report *)observer;
	report->findings.list.count = 0;
	MF_EACH(thread, &report->process->threads.list)
		report->out_of_memory |= !mf_vec_push(
			&report->findings.list,
			((struct mf_finding){ .thread = *thread, .was_restless = (*thread)->must_be_held }));
	examine(report, false);
	mf_contents_rehearse(&report->contents, report->process);
}

static void while_held(struct mf_observer *observer)
{
	struct mf_report *report = (struct mf_report *)observer;
	struct mf_runtime *runtime = report->process->runtime;
	mf_contents_read(&report->contents);
	examine(report, true);
	report->collecting =
		runtime && runtime->ops->is_collecting && runtime->ops->is_collecting(runtime, &report->memory);
}

static struct mf_report *start(struct mf_process *process, pid_t tid)
{
	if (process->report)
		destroy(process->report);
	struct mf_report *report = process->report = mf_malloc(sizeof *report);
	process->destroy_report = destroy;
	if (report)
		*report = (struct mf_report){
			{ begin, while_held },
			process,
			tid,
			.descriptors = { process->target->pid, process->target->thread_directory,
					 .texts = &report->texts },
		};
	return report;
}

static int compare_with_tid(const void *tid, const void *finding)
{
	return MF_COMPARE(*(const pid_t *)tid, ((const struct mf_finding *)finding)->thread->proc.tid);
}

// For values, all threads were held.
static void keep_wanted_thread(struct mf_report *report)
{
	struct mf_process *process = report->process;
	size_t kept = 0;
	MF_EACH(view, &process->views)
		if (!report->tid || (*view)->tid == report->tid)
			process->views.items[kept++] = *view;
	process->views.count = process->sample.thread_count = kept;
}

// The sample gets copies of the views, as the threads keep theirs for later samples. False if it should be repeated.
static bool conclude(struct mf_report *report, bool is_final)
{
	struct mf_process *process = report->process;
	struct mf_findings *findings = &report->findings;
	if (report->out_of_memory)
		return true;
	examine(report, false);
	keep_wanted_thread(report);
	MF_EACH(view, &process->views) {
		struct mf_finding *finding = bsearch(&(*view)->tid, findings->list.items, findings->list.count,
						     sizeof *finding, compare_with_tid);
		finding->view = **view;
		*view = &finding->view;
	}
	process->sample.collecting = report->collecting;
	mf_describe_locks(findings, &report->texts);
	bool has_contents = mf_contents_attach(&report->contents, findings, is_final);
	report->out_of_memory |= report->contents.out_of_memory;
	return mf_find_deadlocks(&report->cycles, process, findings) && has_contents;
}

static struct mf_error *finish(struct mf_report *report, const struct mf_sample **ret)
{
	if (report->out_of_memory)
		return mf_error_no_memory();
	if (!report->process->sample.thread_count)
		return mf_error_new(MF_GONE, "process %d has no thread %d", report->process->target->pid, report->tid);
	mf_describe_io(report->process, &report->findings, &report->descriptors, &report->texts);
	*ret = &report->process->sample;
	return NULL;
}

static struct mf_error *dump_frozen(struct mf_report *report, const struct mf_core_thread *threads, size_t count,
				    const struct mf_sample **ret)
{
	struct mf_error *error = mf_dump_frozen(report->process, report->tid, threads, count, &report->observer);
	if (error)
		return error;
	conclude(report, true);
	return finish(report, ret);
}

struct mf_error *mf_process_dump(struct mf_process *process, pid_t tid, const struct mf_sample **ret)
{
	struct mf_report *report = start(process, tid);
	if (!report)
		return mf_error_no_memory();
	if (process->core)
		return dump_frozen(report, process->core->notes.threads.items, process->core->notes.threads.count, ret);
	for (int dumps = 1;; dumps++) {
		struct mf_error *error = mf_dump_live(process, process->wants ? 0 : tid, &report->observer);
		if (error)
			return error;
		if (conclude(report, dumps == MAX_DUMPS) || dumps == MAX_DUMPS)
			return finish(report, ret);
	}
}

struct mf_error *mf_host_dump(struct mf_process *process, const struct mf_host_thread *threads, size_t count,
			      const struct mf_sample **ret)
{
	if (!process->frozen || process->core)
		return mf_error_new(MF_UNSUPPORTED, "the handle is not a host's");
	struct mf_report *report = start(process, 0);
	struct mf_core_thread *stopped = report ? mf_calloc(count + 1, sizeof *stopped) : NULL;
	if (!stopped)
		return mf_error_no_memory();
	for (size_t i = 0; i < count; i++) {
		stopped[i].tid = threads[i].tid;
		stopped[i].position = mf_host_position(&threads[i].registers, threads[i].syscall);
	}
	mf_threads_clear(&process->threads);
	struct mf_error *error = dump_frozen(report, stopped, count, ret);
	free(stopped);
	return error;
}
