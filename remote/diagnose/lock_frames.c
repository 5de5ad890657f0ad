#include "diagnose/lock_frames.h"

#include "diagnose/locks.h"
#include "runtime/thread_descriptor.h"

struct reading {
	struct mf_runtime *runtime;
	struct mf_inspection inspection;
	// By a lock's address.
	struct mf_map wanted, holders, disputed;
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
	mf_limit_lock_cache(reading->inspection.memory);
	reading->runtime->ops->inspect->explain_lock(reading->runtime, &reading->inspection, &thread, lock);
	if (lock->owner_thread) {
		finding->has_owner = true;
		finding->inner_owner = mf_descriptor_tid(reading->inspection.memory, lock->owner_thread);
	}
	if (needs_holder(finding))
		mf_map_put(&reading->wanted, lock->address, finding);
}

static void list_holders(struct reading *reading, struct mf_findings *findings)
{
	mf_lock_addresses held = { 0 };
	MF_EACH(finding, &findings->list) {
		struct mf_dumped_thread thread = as_dumped(finding);
		held.count = 0;
		mf_limit_lock_cache(reading->inspection.memory);
		reading->runtime->ops->inspect->list_held_locks(reading->runtime, &reading->inspection, &thread,
								&reading->wanted, &held);
		MF_EACH(address, &held) {
			struct mf_finding *rival = mf_map_get(&reading->holders, *address);
			mf_map_put(rival && rival != finding ? &reading->disputed : &reading->holders, *address,
				   finding);
		}
	}
	mf_vec_free(&held);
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
	struct reading reading = { mf_runtimes_inspectable(&program->runtimes),
				   .inspection = { memory, texts, .notices = program->notices } };
	if (!reading.runtime)
		return;
	MF_EACH(finding, &findings->list)
		if (waits_for_object(finding))
			explain(&reading, finding);
	if (reading.wanted.count)
		list_holders(&reading, findings);
	MF_EACH(finding, &findings->list)
		finding->holder = needs_holder(finding) ? find_holder(&reading, finding) : NULL;
	mf_map_free(&reading.inspection.types, free);
	mf_map_free(&reading.wanted, NULL);
	mf_map_free(&reading.holders, NULL);
	mf_map_free(&reading.disputed, NULL);
}
