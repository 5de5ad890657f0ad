#include "runtime/cpython/locks.h"

#include "runtime/cpython/import_lock.h"
#include "runtime/cpython/state.h"
#include "runtime/cpython/tables.h"
#include "runtime/futex_wait.h"
#include "runtime/thread_descriptor.h"

// The GIL's condition variable and mutex, counted from last_holder. The second such pair is for a thread that has just
// dropped the GIL, and may not want the GIL back.
enum { GIL_COND = 24, GIL_SWITCH_COND = 112 };
// From 3.13 a thread parks on a semaphore on its own stack. The word before the semaphore holds the address that
// the thread is parked on.
enum { PARKED_ON_BEFORE_SEMAPHORE = 8 };
// In the words before its event, a ThreadHandle has the thread's ident and, except for the main
// thread, that ident again.
enum { IDENT_WORDS_BEFORE_EVENT = 3 };
enum { TSTATE_STATE_REACH = 128 }; // a paused thread parks on its own state, which comes early in the structure
// Counted from the end of the object header.
enum { LOCK_OWNER = 8, BUILTIN_METHOD_SELF = 8, BUFFERED_LOCK = 88, BUFFERED_OWNER = 96 };
enum { SEMLOCK_MAX_VALUE = 20, SEMLOCK_KIND = 24 };
enum { SEMLOCK_RECURSIVE = 0 };
// How far above the stack pointer the frames of a lock's method and of its caller can reach.
#define LOCK_CALL_REACH (2 * MF_KIB)

struct waiter {
	struct mf_cpython *python;
	struct mf_heap heap;
	const struct mf_futex_wait *wait;
	const struct mf_tstate *tstate;
};

// 3.6 exports nothing of its GIL, but has no other static condition variable that is waited for with a timeout.
static bool is_static_gil(const struct waiter *waiter)
{
	return waiter->wait->has_timeout &&
	       mf_module_has_address(waiter->python->runtime.module, waiter->wait->address);
}

static bool is_gil(const struct waiter *waiter, uint64_t interp)
{
	const struct mf_cpython_build *build = &waiter->python->build;
	if (build->layout.version == MF_PYTHON(2, 7))
		return mf_heap_word(waiter->heap, build->gil_lock) == waiter->wait->address;
	if (build->layout.gil_style == MF_GIL_CURRENT_THREAD)
		return is_static_gil(waiter);
	uint64_t last_holder = mf_interp_gil(build, waiter->heap.memory, interp) + build->layout.gil.last_holder;
	return mf_span_holds((struct mf_span){ last_holder + GIL_COND, last_holder + GIL_SWITCH_COND },
			     waiter->wait->address);
}

static void describe_semlock(struct mf_heap heap, uint64_t object, struct mf_lock *ret)
{
	bool is_recursive = (int32_t)mf_heap_field(heap, object, SEMLOCK_KIND) == SEMLOCK_RECURSIVE;
	bool counts = !is_recursive && (int32_t)mf_heap_field(heap, object, SEMLOCK_MAX_VALUE) != 1;
	ret->object = is_recursive ? "multiprocessing.RLock" :
		      counts	   ? "multiprocessing.Semaphore" :
				     "multiprocessing.Lock";
	ret->role = counts ? MF_LOCK_SIGNAL : MF_LOCK_ITSELF;
}

// For the objects, other than a Lock and an RLock, that start with something to wait on.
static bool describe_other_lock(struct mf_heap heap, uint64_t object, struct mf_lock *ret)
{
	*ret = (struct mf_lock){ MF_WAIT_LOCK, object, .object = "SimpleQueue", .role = MF_LOCK_SIGNAL };
	if (!mf_heap_is_instance(heap, object, "_multiprocessing.SemLock"))
		return mf_heap_is_instance(heap, object, "_queue.SimpleQueue");
	describe_semlock(heap, object, ret);
	return true;
}

static bool describe_file_lock(struct mf_heap heap, uint64_t object, struct mf_lock *ret)
{
	*ret = (struct mf_lock){ MF_WAIT_LOCK, object, .owner = object + heap.layout->object.size + BUFFERED_OWNER,
				 .object = "buffered file", .role = MF_LOCK_GUARD };
	return mf_heap_is_instance(heap, object, "_io._BufferedIOBase");
}

static bool describe_lock(const struct waiter *waiter, uint64_t object, struct mf_lock *ret)
{
	struct mf_cpython *python = waiter->python;
	*ret = (struct mf_lock){ MF_WAIT_RLOCK, object, .owner = object + waiter->heap.layout->object.size + LOCK_OWNER,
				 .object = "RLock" };
	if (mf_heap_is_instance(waiter->heap, object, "_thread.RLock"))
		return true;
	if (!mf_heap_is_instance(waiter->heap, object, "_thread.lock") &&
	    !mf_heap_is_instance(waiter->heap, object, "thread.lock"))
		return describe_other_lock(waiter->heap, object, ret);
	struct mf_heap present = { waiter->heap.layout, &python->tstates.present, 0 };
	ret->owner = mf_thread_names_find_joined(&python->names, present, waiter->tstate->interp, object);
	ret->kind = ret->owner ? MF_WAIT_JOIN : MF_WAIT_LOCK;
	ret->object = ret->owner ? NULL : "Lock";
	return true;
}

// A lock object starts with a pointer to the lock proper. A `with` may have left only a bound method by
// which to find the object.
static bool leads_to_lock(const struct waiter *waiter, uint64_t candidate, uint64_t lock, struct mf_lock *ret)
{
	const struct mf_mapping *mapping = mf_mappings_find(&waiter->heap.memory->target->mappings, candidate);
	if (candidate % MF_WORD || (mapping && !mapping->writable))
		return false;
	uint32_t header = waiter->heap.layout->object.size;
	if (mf_heap_word(waiter->heap, candidate + header) == lock)
		return describe_lock(waiter, candidate, ret);
	if (mf_heap_word(waiter->heap, candidate + header + BUFFERED_LOCK) == lock &&
	    describe_file_lock(waiter->heap, candidate, ret))
		return true;
	uint64_t self = mf_heap_word(waiter->heap, candidate + header + BUILTIN_METHOD_SELF);
	return self && self % MF_WORD == 0 && mf_heap_word(waiter->heap, self + header) == lock &&
	       describe_lock(waiter, self, ret);
}

// Nothing points back from a lock to its object, but the waiting call still has the object on
// its stack or in a register.
static bool find_lock_object(const struct waiter *waiter, uint64_t lock, struct mf_lock *ret)
{
	const struct mf_registers *registers = waiter->wait->registers;
	for (uint64_t at = 0; at < LOCK_CALL_REACH; at += MF_WORD)
		if (leads_to_lock(waiter, mf_heap_word(waiter->heap, registers->value[MF_SP] + at), lock, ret))
			return true;
	MF_EACH_IN(number, mf_callee_saved)
		if (mf_register_known(registers, *number) &&
		    leads_to_lock(waiter, registers->value[*number], lock, ret))
			return true;
	return false;
}

static bool identify_parked(const struct waiter *waiter, struct mf_lock *ret)
{
	struct mf_heap heap = waiter->heap;
	uint64_t address = mf_heap_word(heap, waiter->wait->address - PARKED_ON_BEFORE_SEMAPHORE);
	if (address - waiter->tstate->address < TSTATE_STATE_REACH) {
		*ret = (struct mf_lock){ .kind = MF_WAIT_COLLECTION };
		return mf_interp_is_collecting(&waiter->python->build, heap.memory, waiter->tstate->interp);
	}
	if (address % MF_WORD == 0)
		return mf_is_import_lock(&waiter->python->build, heap, waiter->tstate->interp, address, ret) ||
		       describe_lock(waiter, address - heap.layout->object.size, ret) ||
		       find_lock_object(waiter, address, ret);
	uint64_t idents = address - address % MF_WORD - IDENT_WORDS_BEFORE_EVENT * MF_WORD;
	*ret = (struct mf_lock){ .kind = MF_WAIT_JOIN, .owner = mf_heap_word(heap, idents) };
	uint64_t handle = mf_heap_word(heap, idents + MF_WORD);
	return (!handle || handle == ret->owner) && mf_descriptor_tid(heap.memory, ret->owner) > 0;
}

// 2.7: if the frame runs `method`, the address of the value of the int `self.attribute`; else 0.
static uint64_t find_ident(struct mf_heap heap, uint64_t frame, const char *method, const char *attribute)
{
	const struct mf_cpython_layout *layout = heap.layout;
	uint64_t name = mf_heap_word(heap, mf_heap_word(heap, frame + layout->frame.code) + layout->code.name);
	uint64_t number = mf_heap_string_is(heap, name, method) ?
				  mf_heap_attribute(heap, mf_heap_word(heap, frame + layout->frame.locals), attribute) :
				  0;
	return mf_heap_is_instance(heap, number, "int") ? number + layout->object.size : 0;
}

// In 2.7, RLock and join are written in Python, over plain locks.
static void refine_for_2_7(const struct waiter *waiter, struct mf_lock *lock)
{
	struct mf_heap heap = waiter->heap;
	uint64_t frame = mf_heap_word(heap, waiter->tstate->address + heap.layout->tstate.frame);
	uint64_t owner = find_ident(heap, frame, "acquire", "_RLock__owner");
	owner = owner ? owner : find_ident(heap, frame, "_acquire_restore", "_RLock__owner");
	uint64_t joined =
		find_ident(heap, mf_heap_word(heap, frame + heap.layout->frame.previous), "join", "_Thread__ident");
	if (owner)
		*lock = (struct mf_lock){ MF_WAIT_RLOCK, lock->address, .owner = owner, .object = "RLock" };
	else if (joined)
		*lock = (struct mf_lock){ .kind = MF_WAIT_JOIN, .owner = mf_heap_word(heap, joined) };
}

static bool identify_semaphore(const struct waiter *waiter, struct mf_lock *ret)
{
	const struct mf_futex_wait *wait = waiter->wait;
	unsigned version = waiter->heap.layout->version;
	if (version >= MF_PYTHON(3, 13) && wait->address - wait->registers->value[MF_SP] < LOCK_CALL_REACH)
		return identify_parked(waiter, ret);
	bool found = find_lock_object(waiter, wait->address, ret);
	if (found && version == MF_PYTHON(2, 7))
		refine_for_2_7(waiter, ret);
	return found ||
	       mf_is_import_lock(&waiter->python->build, waiter->heap, waiter->tstate->interp, wait->address, ret);
}

bool mf_cpython_waits_for_gil(struct mf_runtime *runtime, const struct mf_captured_thread *thread)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct mf_futex_wait wait;
	if (!mf_read_futex_wait(python->modules->target, &thread->position, thread->inner_tid, &wait))
		return false;
	mf_cpython_look(python);
	struct waiter waiter = { python, { &python->build.layout, &python->tstates.present, 0 }, &wait, NULL };
	MF_EACH(head, &python->tstates.heads)
		if (is_gil(&waiter, head->interp))
			return true;
	return false;
}

bool mf_cpython_identify_lock(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_futex_wait *wait,
			      struct mf_lock *ret)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct waiter waiter = { python, { &python->build.layout, memory, 0 }, wait, NULL };
	mf_cpython_look(python);
	MF_EACH(head, &python->tstates.heads) {
		*ret = (struct mf_lock){ .kind = MF_WAIT_GIL, .owner = head->interp };
		if (is_gil(&waiter, head->interp))
			return true;
	}
	bool is_semaphore = !wait->expected || (int32_t)wait->expected < 0; // negative in musl
	MF_EACH(tstate, &python->tstates.known.all) {
		waiter.tstate = tstate;
		if (is_semaphore && tstate->tid == wait->inner_tid && identify_semaphore(&waiter, ret))
			return true;
	}
	return false;
}

uint64_t mf_cpython_lock_owner(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_lock *lock)
{
	const struct mf_cpython_build *build = &((struct mf_cpython *)runtime)->build;
	if (lock->kind != MF_WAIT_GIL)
		return mf_snapshot_word_or_zero(memory, lock->owner);
	uint64_t holder = mf_interp_gil_holder(build, memory, lock->owner);
	return holder ? mf_snapshot_word_or_zero(memory, holder + build->layout.tstate.thread_id) : 0;
}
