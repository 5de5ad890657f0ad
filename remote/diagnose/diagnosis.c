#include "diagnose/diagnosis.h"

#include "diagnose/io.h"
#include "diagnose/lock_frames.h"
#include "diagnose/locks.h"

static bool is_shown(const struct mf_diagnosis *diagnosis, pid_t tid)
{
	return !diagnosis->tid || tid == diagnosis->tid;
}

// Finds the locks of the threads that have a new instant since the last call.
static void examine(struct mf_diagnosis *diagnosis, bool rereads_owners)
{
	mf_snapshot_cache_present(&diagnosis->memory, diagnosis->program->target);
	MF_EACH(finding, &diagnosis->findings.list) {
		mf_limit_lock_cache(&diagnosis->memory);
		bool is_new = finding->instants != finding->thread->instants &&
			      is_shown(diagnosis, finding->thread->proc.tid);
		finding->instants = finding->thread->instants;
		if (is_new)
			mf_identify_lock(diagnosis->program, &diagnosis->memory, finding);
		if (is_new || rereads_owners)
			mf_read_lock_owner(diagnosis->program, &diagnosis->memory, finding);
	}
}

static void before_hold(struct mf_observer *observer)
{
	struct mf_diagnosis *diagnosis = (struct mf_diagnosis *)observer;
	MF_EACH(finding, &diagnosis->findings.list)
		finding->ran_during_hold = false;
	examine(diagnosis, false);
	mf_contents_rehearse(&diagnosis->contents);
}

static void during_hold(struct mf_observer *observer)
{
	struct mf_diagnosis *diagnosis = (struct mf_diagnosis *)observer;
	mf_contents_read(&diagnosis->contents);
	examine(diagnosis, true);
	diagnosis->collecting = mf_runtimes_are_collecting(&diagnosis->program->runtimes, &diagnosis->memory);
}

static bool must_hold(struct mf_observer *observer, const struct mf_tracked_thread *thread)
{
	return mf_map_get(&((struct mf_diagnosis *)observer)->contents.restless, (uint64_t)thread->proc.tid);
}

static void saw_run(struct mf_observer *observer, const struct mf_tracked_thread *thread)
{
	mf_findings_find(&((struct mf_diagnosis *)observer)->findings, thread->proc.tid)->ran_during_hold = true;
}

void mf_diagnosis_init(struct mf_diagnosis *diagnosis, struct mf_program *program, pid_t tid, unsigned wants)
{
	*diagnosis = (struct mf_diagnosis){
		.observer = { before_hold, during_hold, must_hold, wants ? saw_run : NULL },
		.program = program,
		.tid = tid,
		.contents = { .program = program, .wants = wants },
		.descriptors = { program->target->pid, program->target->thread_directory, .texts = &diagnosis->texts },
	};
}

void mf_diagnosis_free(struct mf_diagnosis *diagnosis)
{
	mf_snapshot_free(&diagnosis->memory);
	mf_vec_free(&diagnosis->findings.list);
	mf_cycles_free(&diagnosis->cycles);
	mf_contents_free(&diagnosis->contents);
	mf_descriptors_free(&diagnosis->descriptors);
	mf_pool_free(&diagnosis->texts);
	mf_vec_free(&diagnosis->results);
}

void mf_diagnosis_begin(struct mf_diagnosis *diagnosis)
{
	diagnosis->findings.list.count = 0;
}

bool mf_diagnosis_add_thread(struct mf_diagnosis *diagnosis, struct mf_tracked_thread *thread)
{
	return mf_vec_push(&diagnosis->findings.list, (struct mf_finding){ .thread = thread }) &&
	       mf_vec_reserve(&diagnosis->results, diagnosis->findings.list.count);
}

// The sample gets copies to add to, since the threads keep their own results for later samples.
static void copy_results(struct mf_diagnosis *diagnosis, struct mf_sample *sample)
{
	diagnosis->results.count = 0;
	for (size_t i = 0; i < sample->thread_count; i++) {
		const struct mf_thread *thread = sample->threads[i];
		if (!is_shown(diagnosis, thread->tid))
			continue;
		struct mf_finding *finding = mf_findings_find(&diagnosis->findings, thread->tid);
		finding->result = *thread;
		diagnosis->results.items[diagnosis->results.count++] = &finding->result;
	}
	sample->threads = diagnosis->results.items;
	sample->thread_count = diagnosis->results.count;
}

bool mf_diagnosis_conclude(struct mf_diagnosis *diagnosis, bool is_final, struct mf_sample *sample)
{
	struct mf_findings *findings = &diagnosis->findings;
	examine(diagnosis, false);
	copy_results(diagnosis, sample);
	sample->collecting = diagnosis->collecting;
	mf_read_lock_frames(diagnosis->program, &diagnosis->memory, findings, &diagnosis->texts);
	mf_describe_locks(findings, &diagnosis->texts);
	bool has_contents = mf_contents_attach(&diagnosis->contents, findings, is_final, sample);
	return mf_find_deadlocks(&diagnosis->cycles, findings, diagnosis->program->target, &diagnosis->texts, sample) &&
	       has_contents;
}

void mf_diagnosis_finish(struct mf_diagnosis *diagnosis)
{
	mf_describe_io(diagnosis->program, &diagnosis->findings, &diagnosis->descriptors, &diagnosis->texts);
}
