#include "diagnose/lock_frames.h"

#include "diagnose/locks.h"
#include "runtime/thread_descriptor.h"

struct reading {
	const struct mf_runtimes *runtimes;
	struct mf_inspection inspection;
	// By a lock's address.
	struct mf_map wanted, holders, disputed;
	mf_lock_addresses held; // by one thread
};

static struct mf_dumped_thread as_dumped(const struct mf_finding *finding)
{
	const struct mf_stack *stack = &finding->thread->stack;
	return (struct mf_dumped_thread){ finding->thread->proc.inner_tid,
					  stack->has_python_frames ? finding->result.depth : 0,
					  stack->identities.items };
}

static bool waits_for_object(const struct mf_finding *finding)
{
	return finding->result.tid && finding->waits_for_lock && finding->lock.object;
}

static bool needs_holder(const struct mf_finding *finding)
{
	const struct mf_lock *lock = &finding->lock;
	return waits_for_object(finding) && !lock->owner &&
	       (lock->role == MF_LOCK_ITSELF || lock->role == MF_LOCK_GUARD);
}

static void explain(struct reading *reading, struct mf_finding *finding)
{
	struct mf_dumped_thread thread = as_dumped(finding);
	struct mf_lock *lock = &finding->lock;
	struct mf_runtime *python = mf_runtimes_of_lock(reading->runtimes, lock);
	if (!python || !python->ops->inspect)
		return;
	python->ops->inspect->explain_lock(python, &reading->inspection, &thread, lock);
	if (lock->owner_thread) {
		finding->has_owner = true;
		finding->inner_owner = mf_descriptor_tid(reading->inspection.memory, lock->owner_thread);
	}
}

static void note_held_locks(struct reading *reading, struct mf_finding *finding)
{
	struct mf_dumped_thread thread = as_dumped(finding);
	reading->held.count = 0;
	MF_EACH_PYTHON(python, reading->runtimes)
		if ((*python)->ops->inspect)
			(*python)->ops->inspect->list_held_locks(*python, &reading->inspection, &thread,
								 &reading->wanted, &reading->held);
	MF_EACH(address, &reading->held) {
		struct mf_finding *rival = mf_map_get(&reading->holders, *address);
		mf_map_put(rival && rival != finding ? &reading->disputed : &reading->holders, *address, finding);
	}
}

// Most waits turn out to be for an Event or a Queue, and then no holder is looked for. From the first that needs one,
// both jobs are done on one copy of a thread's frames.
static void read_threads(struct reading *reading, struct mf_findings *findings)
{
	const struct mf_finding *first_in_need = NULL;
	MF_EACH(finding, &findings->list) {
		mf_limit_lock_cache(reading->inspection.memory);
		if (waits_for_object(finding))
			explain(reading, finding);
		if (!first_in_need && needs_holder(finding))
			first_in_need = finding;
		if (first_in_need)
			note_held_locks(reading, finding);
	}
	for (struct mf_finding *finding = findings->list.items; first_in_need && finding < first_in_need; finding++) {
		mf_limit_lock_cache(reading->inspection.memory);
		note_held_locks(reading, finding);
	}
}

static struct mf_finding *find_holder(const struct reading *reading, struct mf_finding *waiter)
{
	uint64_t address = waiter->lock.address;
	struct mf_finding *holder = mf_map_get(&reading->holders, address);
	if (mf_map_get(&reading->disputed, address))
		return NULL;
	// A child of a fork is inside its parent's `with`. A thread that has run may have got the lock since the hold.
	if (holder == waiter && (waiter->is_shared ||
				 (reading->inspection.memory->target->is_running && mf_thread_has_run(waiter->thread))))
		return NULL;
	return holder;
}

void mf_read_lock_frames(struct mf_program *program, struct mf_snapshot *memory, struct mf_findings *findings,
			 struct mf_pool *texts)
{
	struct reading reading = { &program->runtimes, .inspection = { memory, texts, .notices = program->notices } };
	if (!mf_runtimes_can_be_inspected(&program->runtimes))
		return;
	MF_EACH(finding, &findings->list)
		if (needs_holder(finding))
			mf_map_put(&reading.wanted, finding->lock.address, finding);
	read_threads(&reading, findings);
	MF_EACH(finding, &findings->list)
		finding->holder = needs_holder(finding) ? find_holder(&reading, finding) : NULL;
	mf_map_free(&reading.inspection.types, free);
	mf_vec_free(&reading.held);
	mf_map_free(&reading.wanted, NULL);
	mf_map_free(&reading.holders, NULL);
	mf_map_free(&reading.disputed, NULL);
}
