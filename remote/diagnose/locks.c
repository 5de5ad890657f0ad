#include "diagnose/locks.h"

#include "runtime/futex_wait.h"
#include "runtime/thread_descriptor.h"

#include <inttypes.h>
#include <linux/futex.h>

#define MAX_TID (1 << 22)
#define LARGEST_CACHE (512 * MF_KIB)

struct glibc_mutex {
	uint32_t lock, count;
	int32_t owner;
	uint32_t users, kind, spins;
	uint64_t robust_list[2];
};
enum { MUTEX_CONTENDED = 2 };
// In a mutex's `kind`: the type, robust, priority inheritance, shared, and the elision flags.
enum { MUTEX_ROBUST = 0x10, MUTEX_INHERITS = 0x20, MUTEX_KNOWN_KINDS = 0x3b3 };

// Other locks wait for a 2 as well, such as malloc's and Rust's, so every field has to fit.
static bool is_mutex(struct mf_snapshot *memory, const struct mf_futex_wait *wait)
{
	struct glibc_mutex mutex;
	if (!mf_snapshot_read(memory, wait->address, &mutex, sizeof mutex) ||
	    mutex.kind & ~(uint32_t)MUTEX_KNOWN_KINDS || mutex.owner <= 0 || mutex.owner > MAX_TID || !mutex.users ||
	    mutex.users > MAX_TID)
		return false;
	if (mutex.kind & (MUTEX_ROBUST | MUTEX_INHERITS))
		return (mutex.lock & FUTEX_TID_MASK) == (uint32_t)mutex.owner;
	return wait->expected == MUTEX_CONTENDED && mutex.lock <= MUTEX_CONTENDED && !mutex.robust_list[0] &&
	       !mutex.robust_list[1];
}

static bool identify(struct mf_program *program, struct mf_snapshot *memory, const struct mf_futex_wait *wait,
		     struct mf_lock *ret)
{
	if (mf_runtimes_identify_lock(&program->runtimes, memory, wait, ret))
		return true;
	*ret = (struct mf_lock){ .kind = MF_WAIT_JOIN,
				 .owner = mf_descriptor_of_join(memory, wait->address, wait->is_shared) };
	if (ret->owner)
		return true;
	*ret = (struct mf_lock){ MF_WAIT_MUTEX, wait->address,
				 .owner = wait->address + offsetof(struct glibc_mutex, owner) };
	return is_mutex(memory, wait);
}

void mf_limit_lock_cache(struct mf_snapshot *memory)
{
	if (mf_snapshot_size(memory) > LARGEST_CACHE)
		mf_snapshot_cache_present(memory, memory->target);
}

void mf_identify_lock(struct mf_program *program, struct mf_snapshot *memory, struct mf_finding *finding)
{
	struct mf_futex_wait wait;
	const struct mf_tracked_thread *thread = finding->thread;
	finding->waits_for_lock =
		mf_read_futex_wait(program->target, &thread->position, thread->proc.inner_tid, &wait) &&
		identify(program, memory, &wait, &finding->lock);
	// A wait for the GIL ends every few milliseconds, only to start again. Any other wait that has ended is over.
	bool is_for_gil = finding->lock.kind == MF_WAIT_GIL;
	finding->waits_for_lock &= is_for_gil || finding->thread->position.syscall != MF_NO_SYSCALL;
	finding->has_timeout = wait.has_timeout && !is_for_gil;
	finding->is_shared = wait.is_shared;
}

void mf_read_lock_owner(struct mf_program *program, struct mf_snapshot *memory, struct mf_finding *finding)
{
	const struct mf_lock *lock = &finding->lock;
	finding->has_owner = false;
	if (!finding->waits_for_lock || !lock->owner)
		return;
	if (lock->kind == MF_WAIT_MUTEX) {
		finding->inner_owner = (pid_t)mf_snapshot_word_or_zero(memory, lock->owner);
		finding->has_owner = finding->inner_owner > 0;
		return;
	}
	uint64_t descriptor =
		lock->kind == MF_WAIT_JOIN ? lock->owner : mf_runtimes_lock_owner(&program->runtimes, memory, lock);
	finding->inner_owner = mf_descriptor_tid(memory, descriptor);
	finding->has_owner =
		finding->inner_owner > 0 || (descriptor && (lock->kind == MF_WAIT_RLOCK || lock->kind == MF_WAIT_LOCK));
}

struct directory {
	struct mf_map by_inner_tid;
	struct mf_findings *findings;
	struct mf_finding *collector; // NULL unless exactly one thread fits
};

static struct directory list_owners(struct mf_findings *findings)
{
	struct directory directory = { .findings = findings };
	size_t collectors = 0;
	MF_EACH(finding, &findings->list) {
		mf_map_put(&directory.by_inner_tid, (uint64_t)finding->thread->proc.inner_tid, finding);
		if (finding->result.collecting && !finding->waits_for_lock)
			directory.collector = collectors++ ? NULL : finding;
	}
	return directory;
}

static bool holds_gil(const struct mf_finding *finding, const struct mf_lock *gil)
{
	return finding->thread->stack.gils_held & gil->python;
}

// NULL unless exactly one thread fits.
static struct mf_finding *find_gil_holder(struct mf_findings *findings, const struct mf_lock *gil)
{
	struct mf_finding *holder = NULL;
	size_t holders = 0;
	MF_EACH(finding, &findings->list)
		if (finding->result.tid && holds_gil(finding, gil))
			holder = holders++ ? NULL : finding;
	return holder;
}

static struct mf_finding *find_owner(const struct directory *directory, const struct mf_finding *finding)
{
	if (finding->lock.kind == MF_WAIT_COLLECTION)
		return directory->collector;
	struct mf_finding *owner =
		finding->has_owner ? mf_map_get(&directory->by_inner_tid, (uint64_t)finding->inner_owner) : NULL;
	// A lent thread state has the id of the thread that made it, not of the thread that runs it.
	if (finding->lock.kind == MF_WAIT_GIL && owner && owner->result.tid && !holds_gil(owner, &finding->lock))
		return find_gil_holder(directory->findings, &finding->lock);
	return owner;
}

static const struct {
	const char *name, *noun, *before_owner;
} wordings[] = {
	[MF_WAIT_GIL] = { "gil", "the GIL", "held by" },
	[MF_WAIT_MUTEX] = { "mutex", NULL, "held by" },
	[MF_WAIT_RLOCK] = { "rlock", NULL, "held by" },
	[MF_WAIT_LOCK] = { "lock", NULL, "held by" },
	[MF_WAIT_JOIN] = { "join", "the end", "of" },
	[MF_WAIT_COLLECTION] = { "collection", "a garbage collection", "by" },
};

// "the Lock `self.lock`", "the lock of the Queue at 0x7f3a10". NULL when memory runs out.
static const char *word_lock(const struct mf_lock *lock, struct mf_pool *texts)
{
	if (lock->python_title)
		return mf_pool_format(texts, "%s of %s", wordings[lock->kind].noun, lock->python_title);
	if (wordings[lock->kind].noun)
		return wordings[lock->kind].noun;
	if (lock->role == MF_LOCK_IMPORT)
		return lock->variable ? mf_pool_format(texts, "the import lock of `%s`", lock->variable) :
					"the import lock";
	const char *part = lock->role == MF_LOCK_GUARD ? "the lock of " : "";
	const char *object = lock->object ? lock->object : wordings[lock->kind].name;
	if (lock->variable)
		return mf_pool_format(texts, "%sthe %s `%s`", part, object, lock->variable);
	return mf_pool_format(texts, "%sthe %s at %#" PRIx64, part, object,
			      lock->object_address ? lock->object_address : lock->address);
}

static const char *word_wait(const struct mf_finding *finding, struct mf_pool *texts)
{
	const struct mf_wait *wait = &finding->wait;
	const char *what = word_lock(&finding->lock, texts);
	const char *link = wordings[wait->kind].before_owner;
	const char *doubt = wait->is_inferred ? " (inferred)" : "";
	const char *limit = wait->has_timeout ? ", with a timeout" : "";
	if (!what)
		return NULL;
	if (wait->tid == finding->result.tid)
		return mf_pool_format(texts, "waits for %s %s itself%s%s", what, link, doubt, limit);
	if (wait->tid)
		return mf_pool_format(texts, "waits for %s %s thread %d%s%s", what, link, wait->tid, doubt, limit);
	if (wait->owner_is_gone)
		return mf_pool_format(texts, "waits for %s %s a thread that has ended or is in another process%s", what,
				      link, limit);
	return mf_pool_format(texts, "waits for %s%s", wait->kind == MF_WAIT_JOIN ? "a thread to end" : what, limit);
}

void mf_describe_locks(struct mf_findings *findings, struct mf_pool *texts)
{
	struct directory directory = list_owners(findings);
	MF_EACH(finding, &findings->list) {
		enum mf_wait_kind kind = finding->lock.kind;
		// The GIL's holder waits on the GIL's locks only to hand the GIL over.
		if (!finding->result.tid || !finding->waits_for_lock ||
		    (kind == MF_WAIT_GIL && holds_gil(finding, &finding->lock)))
			continue;
		struct mf_finding *owner = find_owner(&directory, finding);
		// Between two readings of /proc, a thread may have got what it was waiting for.
		if (owner == finding && (kind == MF_WAIT_GIL || kind == MF_WAIT_RLOCK || kind == MF_WAIT_LOCK))
			continue;
		owner = owner ? owner : finding->holder;
		finding->wait = (struct mf_wait){
			.kind = kind,
			.name = wordings[kind].name,
			.tid = owner ? owner->thread->proc.tid : 0,
			.owner_is_gone = finding->has_owner && !owner && mf_is_held_kind(kind),
			.has_timeout = finding->has_timeout,
			.address = kind == MF_WAIT_GIL ? 0 : finding->lock.address,
			.object = finding->lock.object,
			.variable = finding->lock.variable,
			.is_inferred = finding->holder != NULL,
		};
		finding->wait.text = word_wait(finding, texts);
		finding->result.wait = finding->wait.text ? &finding->wait : NULL;
		finding->next = finding->has_timeout || !finding->result.wait ? NULL : owner;
		if (kind == MF_WAIT_GIL)
			finding->result.gil = MF_GIL_WAITING;
	}
	mf_map_free(&directory.by_inner_tid, NULL);
}
