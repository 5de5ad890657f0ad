#include "process/workers.h"

#include "arch/syscalls.h"
#include "capture/by_kernel.h"
#include "capture/glimpse.h"
#include "capture/live.h"
#include "target/restart.h"

#define SURVEYED_IN_A_ROUND 64
// A look at the watched threads serves for the workers that are read this soon after it.
#define LIFE_OF_LOOK (50 * MF_MICROSECOND)
// For so long after a thread's end, more like it are taken to come and go unseen.
#define MEMORY_OF_FLEETING MF_SECOND

static const struct mf_sites *sites_of(const struct mf_workers *workers)
{
	return &workers->capture->program->sites;
}

// Forgets threads that have ended, and has the kernel's next order name the rest.
static void list_watched(struct mf_workers *workers)
{
	struct mf_caller_list callers = { 0 };
	size_t kept = 0;
	MF_EACH(tid, &workers->watched) {
		const struct mf_listed_thread *thread = mf_threads_find(workers->threads, *tid);
		if (!thread || !thread->work.is_watched)
			continue;
		workers->watched.items[kept++] = *tid;
		if (thread->work.thread_pointer)
			callers.thread_pointers[callers.count++] = thread->work.thread_pointer;
	}
	workers->watched.count = kept;
	qsort(callers.thread_pointers, callers.count, sizeof(uint64_t), mf_compare_words);
	workers->capture->kernel.callers = callers;
}

void mf_workers_begin(struct mf_workers *workers, struct mf_capture *capture, struct mf_threads *threads)
{
	workers->capture = capture;
	workers->threads = threads;
	workers->has_surveyed = false;
	workers->latest_time = workers->latest.count = workers->brackets.count = 0;
	if (mf_now() - workers->newcomer.time < MEMORY_OF_FLEETING && !mf_threads_find(threads, workers->newcomer.tid))
		workers->fleeting = workers->newcomer;
	list_watched(workers);
	if (capture->program->flags & MF_PYTHON_ONLY)
		mf_notice(
			capture->program->notices,
			"it takes native frames to tell which line a worker works for, so workers' samples stay apart");
}

void mf_workers_free(struct mf_workers *workers)
{
	mf_calls_free(&workers->calls);
	mf_vec_free(&workers->worker.functions.list);
	mf_vec_free(&workers->watched);
	mf_vec_free(&workers->brackets);
	mf_stack_free(&workers->glimpsed.stack);
}

static enum mf_errand errand_of(const struct mf_workers *workers, const struct mf_tracked_thread *thread)
{
	const struct mf_position *position = &thread->position;
	const struct mf_thread *result = &thread->stack.result;
	long call = mf_syscall_before_restart(workers->capture->program->target, position);
	if (call == MF_NO_SYSCALL && position->leaves_syscall)
		call = position->left_syscall;
	if (call == SYS_futex || call == SYS_sched_yield)
		return MF_ERRAND_AWAITS;
	return result->state == MF_THREAD_BLOCKED && !result->uninterruptible ? MF_ERRAND_DORMANT : MF_ERRAND_NONE;
}

// Fills `workers->worker`, and learns from it. False if the stack is no worker's.
static bool meet_worker(struct mf_workers *workers, const struct mf_stack *stack)
{
	struct mf_listed_thread *thread = mf_threads_find(workers->threads, stack->result.tid);
	if (stack->has_python_frames)
		return false;
	workers->worker.pool =
		mf_pool_of(sites_of(workers), stack, thread ? thread->work.pool : (struct mf_function){ 0 });
	mf_list_functions(sites_of(workers), stack, stack->result.depth, &workers->worker.functions);
	if (workers->worker.pool.file)
		mf_calls_learn_of_worker(&workers->calls, &workers->worker);
	return workers->worker.pool.file != NULL;
}

void mf_workers_note(struct mf_workers *workers, const struct mf_tracked_thread *tracked)
{
	const struct mf_stack *stack = &tracked->stack;
	struct mf_listed_thread *thread = mf_threads_find(workers->threads, tracked->proc.tid);
	if (stack->has_python_frames)
		mf_calls_learn(&workers->calls, sites_of(workers), stack, errand_of(workers, tracked));
	else if (thread)
		thread->work.pool = mf_pool_of(sites_of(workers), stack, thread->work.pool);
	if (!thread || stack->is_lost)
		return;
	thread->work.has_run_python |= stack->has_python_frames;
	thread->work.last_seen = mf_whereabouts_of(sites_of(workers), stack);
}

// True if the thread waits, and `last_seen` says where.
static bool look_if_waiting(struct mf_workers *workers, struct mf_listed_thread *thread)
{
	struct mf_tracked_thread *twin = mf_threads_twin(thread, &thread->work.twin);
	if (!twin)
		return false;
	uint64_t instants = twin->instants;
	if (!mf_read_if_waiting(workers->capture, twin))
		return false;
	if (twin->instants != instants)
		mf_workers_note(workers, twin);
	else
		thread->work.last_seen = mf_whereabouts_of(sites_of(workers), &twin->stack);
	return true;
}

// Running threads show their calls in their own samples.
static void survey(struct mf_workers *workers)
{
	if (workers->has_surveyed)
		return;
	workers->has_surveyed = true;
	size_t count = workers->threads->list.count;
	for (size_t passed = 0, surveyed = 0; passed < count && surveyed < SURVEYED_IN_A_ROUND; passed++) {
		struct mf_listed_thread *thread = workers->threads->list.items[workers->next_surveyed++ % count];
		if (thread->work.is_watched || (thread->work.pool.file && !thread->work.has_run_python))
			continue;
		surveyed++;
		look_if_waiting(workers, thread);
	}
	MF_EACH(tid, &workers->watched)
		look_if_waiting(workers, mf_threads_find(workers->threads, *tid));
}

static bool could_be_cause(const struct mf_workers *workers, const struct mf_listed_thread *thread)
{
	return mf_calls_could_cause(&workers->calls, thread->work.last_seen, &workers->worker);
}

static void make_room_to_watch(struct mf_workers *workers)
{
	MF_EACH(tid, &workers->watched) {
		struct mf_listed_thread *thread = mf_threads_find(workers->threads, *tid);
		if (!could_be_cause(workers, thread)) {
			thread->work.is_watched = false;
			list_watched(workers);
			return;
		}
	}
}

static void watch(struct mf_workers *workers, struct mf_listed_thread *thread)
{
	struct mf_capture *capture = workers->capture;
	pid_t tid = thread->tracked.proc.tid;
	if (workers->watched.count == MF_MAX_CALLERS)
		make_room_to_watch(workers);
	if (workers->watched.count == MF_MAX_CALLERS) {
		mf_notice(
			capture->program->notices,
			"more than %d threads of process %d were in one pool's libraries at once; its samples then stay apart",
			MF_MAX_CALLERS, capture->program->target->pid);
		return;
	}
	struct mf_position position;
	if (capture->kernel.is_ready && mf_locate_by_kernel(capture, &thread->tracked, &position))
		thread->work.thread_pointer = position.thread_pointer;
	thread->work.is_watched = mf_vec_push(&workers->watched, tid);
	workers->newcomer = (struct mf_newcomer){ tid, thread->work.last_seen, mf_now() };
	list_watched(workers);
	mf_log(&capture->program->notices->log, "thread %d is watched, as it may give work to a pool in %s", tid,
	       workers->worker.pool.file->name);
}

static bool was_sighted(const struct mf_sightings *sightings, pid_t tid)
{
	for (size_t i = 0; i < sightings->count; i++)
		if (sightings->threads[i].tid == tid && !sightings->threads[i].is_unreadable)
			return true;
	return false;
}

// On a busy machine we seldom meet a thread that comes and goes in its call. So one that was met stands for all later
// ones, and at first, when there was no time to meet one, any such thread may be a caller.
static bool may_have_unseen_rival(const struct mf_workers *workers, const struct mf_verdict *verdict)
{
	const struct mf_newcomer *fleeting = &workers->fleeting;
	uint64_t now = mf_now();
	if (now - workers->threads->last_caller_end >= MEMORY_OF_FLEETING)
		return false;
	if (!fleeting->tid)
		return now - workers->first_charge < MEMORY_OF_FLEETING;
	return fleeting->where.frames != verdict->frames &&
	       mf_calls_could_cause(&workers->calls, fleeting->where, &workers->worker);
}

// The call that `workers->worker` was working for at the moment of the sightings; NULL if that cannot be told.
static const struct mf_call *find_cause(struct mf_workers *workers, const struct mf_sightings *sightings)
{
	struct mf_verdict verdict = { 0 };
	if (!workers->first_charge)
		workers->first_charge = mf_now();
	for (size_t i = 0; i < sightings->count; i++)
		if (!sightings->threads[i].is_unreadable)
			mf_calls_consider(&workers->calls, sightings->threads[i].where, &workers->worker, &verdict);
	MF_EACH(entry, &workers->threads->list) {
		struct mf_listed_thread *thread = *entry;
		if (was_sighted(sightings, thread->tracked.proc.tid) || !could_be_cause(workers, thread))
			continue;
		verdict.is_in_doubt = true;
		if (!thread->work.is_watched)
			watch(workers, thread);
	}
	return verdict.is_in_doubt || may_have_unseen_rival(workers, &verdict) ? NULL : verdict.cause;
}

static struct mf_sighting glimpsed_at(const struct mf_workers *workers, pid_t tid, const struct mf_stack *glimpse)
{
	return (struct mf_sighting){ tid, mf_whereabouts_of(sites_of(workers), glimpse),
				     .is_unreadable = !glimpse->result.complete || !glimpse->has_python_frames };
}

// Quick, since a worker may end its job while we look, and short jobs would then get too few samples.
static struct mf_sighting look_at(struct mf_workers *workers, struct mf_listed_thread *thread)
{
	struct mf_tracked_thread *twin = mf_threads_twin(thread, &thread->work.twin);
	struct mf_sighting sighting = { thread->tracked.proc.tid, .is_unreadable = true };
	struct mf_activity activity;
	if (!twin || !mf_proc_thread_read_activity(&twin->proc, &activity))
		return sighting;
	const struct mf_program *program = workers->capture->program;
	if (mf_thread_stack_is_current(twin, program) && mf_activity_equal(activity, twin->activity)) {
		sighting =
			(struct mf_sighting){ sighting.tid, .where = mf_whereabouts_of(&program->sites, &twin->stack) };
	} else if (mf_runtimes_have_plans(&program->runtimes)) {
		mf_glimpse(workers->capture, twin);
		twin->stack_generation = 0;
		sighting = glimpsed_at(workers, sighting.tid, &twin->stack);
	} else if (look_if_waiting(workers, thread)) {
		sighting = (struct mf_sighting){ sighting.tid, .where = thread->work.last_seen };
	}
	sighting.times_scheduled = activity.times_scheduled;
	return sighting;
}

static void look_at_watched(struct mf_workers *workers)
{
	workers->latest.count = 0;
	MF_EACH(tid, &workers->watched)
		workers->latest.threads[workers->latest.count++] =
			look_at(workers, mf_threads_find(workers->threads, *tid));
	workers->latest_time = mf_now();
}

void mf_workers_look_before(struct mf_workers *workers, const struct mf_listed_thread *thread)
{
	bool may_be_worker = thread->work.pool.file || !thread->work.has_run_python;
	if (may_be_worker && mf_now() - workers->latest_time > LIFE_OF_LOOK)
		look_at_watched(workers);
}

void mf_workers_look_after(struct mf_workers *workers, struct mf_listed_thread *thread)
{
	struct mf_stack *stack = &thread->tracked.stack;
	if (stack->result.state == MF_THREAD_RUNNING && !stack->has_python_frames) {
		struct mf_bracket bracket = { thread->tracked.proc.tid, .before = workers->latest };
		look_at_watched(workers);
		bracket.after = workers->latest;
		(void)mf_vec_push(&workers->brackets, bracket);
	}
	mf_workers_note(workers, &thread->tracked);
}

// A caller that has woken between the two looks may have made other calls, and be back in the same one. One that
// works along has more likely just been given a CPU, since our stop of the worker frees one.
static bool cause_has_stayed(const struct mf_workers *workers, const struct mf_bracket *bracket,
			     const struct mf_call *cause)
{
	if (!mf_call_mostly_blocks(cause))
		return true;
	for (size_t i = 0; i < bracket->before.count; i++) {
		const struct mf_sighting *before = &bracket->before.threads[i];
		if (before->times_scheduled != bracket->after.threads[i].times_scheduled &&
		    mf_calls_could_cause(&workers->calls, before->where, &workers->worker))
			return false;
	}
	return true;
}

static struct mf_stack *stack_in(const struct mf_workers *workers, const struct mf_bracket *bracket)
{
	return &mf_threads_find(workers->threads, bracket->worker)->tracked.stack;
}

void mf_workers_charge(struct mf_workers *workers)
{
	// It takes two workers to show a team, so none is charged before all are met.
	MF_EACH(bracket, &workers->brackets)
		meet_worker(workers, stack_in(workers, bracket));
	MF_EACH(bracket, &workers->brackets) {
		struct mf_stack *stack = stack_in(workers, bracket);
		if (!meet_worker(workers, stack))
			continue;
		survey(workers);
		const struct mf_call *cause = find_cause(workers, &bracket->before);
		if (cause && cause == find_cause(workers, &bracket->after) && cause_has_stayed(workers, bracket, cause))
			mf_call_adopt(cause, &workers->capture->program->sites, stack);
	}
}

static const struct mf_listed_thread *watched_with_pointer(const struct mf_workers *workers, uint64_t thread_pointer)
{
	MF_EACH(tid, &workers->watched) {
		const struct mf_listed_thread *thread = mf_threads_find(workers->threads, *tid);
		if (thread->work.thread_pointer == thread_pointer)
			return thread;
	}
	return NULL;
}

// Takes the callers from the list. False if it has left some, such as one that has ended since.
static bool sight_callers(struct mf_workers *workers, struct mf_copy **callers, struct mf_sightings *ret)
{
	struct mf_tracked_thread *glimpsed = &workers->glimpsed;
	while (*callers && ret->count < MF_MAX_CALLERS) {
		struct mf_copy *caller = *callers;
		const struct mf_listed_thread *thread = watched_with_pointer(workers, caller->caller);
		if (!thread)
			break;
		*callers = caller->next;
		glimpsed->proc.tid = thread->tracked.proc.tid;
		glimpsed->proc.inner_tid = thread->tracked.proc.inner_tid;
		mf_glimpse_from_clock(workers->capture, glimpsed, caller);
		ret->threads[ret->count++] = glimpsed_at(workers, glimpsed->proc.tid, &glimpsed->stack);
	}
	return !*callers;
}

void mf_workers_charge_copy(struct mf_workers *workers, struct mf_stack *stack, struct mf_copy *callers)
{
	struct mf_sightings sightings = { 0 };
	if (!stack->is_lost && meet_worker(workers, stack) && sight_callers(workers, &callers, &sightings)) {
		survey(workers);
		const struct mf_call *cause = find_cause(workers, &sightings);
		if (cause)
			mf_call_adopt(cause, &workers->capture->program->sites, stack);
	}
	mf_copies_free(callers);
}
