#include "runtime/cpython/lock_objects.h"

#include "runtime/cpython/expressions.h"
#include "runtime/cpython/locals.h"
#include "runtime/literals.h"

// How many frames beyond the standard library's are searched for a name.
#define NAMING_FRAMES 4
// How many entries of a dictionary are looked at.
#define TABLE_REACH 4096

enum { INT_DIGITS = 8, INT_TAG_BITS = 3 }; // the first is counted from the end of the object header

struct wrapper {
	const char *module;
	const char *class; // NULL for any
	const char *title; // NULL if the class only passes calls on to the lock
};

static const struct wrapper wrappers[] = {
	{ "threading", "Condition", "Condition" },
	{ "threading", "Event", "Event" },
	{ "threading", "Semaphore", "Semaphore" },
	{ "threading", "Barrier", "Barrier" },
	{ "queue", NULL, "Queue" },
	{ "concurrent.futures._base", "Future", "Future" },
	{ "multiprocessing.synchronize", "SemLock", NULL },
	{ "multiprocessing.synchronize", "Condition", "multiprocessing.Condition" },
	{ "multiprocessing.synchronize", "Event", "multiprocessing.Event" },
	{ "multiprocessing.queues", "Queue", "multiprocessing.Queue" },
	{ "multiprocessing.queues", "SimpleQueue", "multiprocessing.SimpleQueue" },
	{ "multiprocessing.pool", "ApplyResult", "multiprocessing.AsyncResult" },
	// 2.7
	{ "threading", "_RLock", NULL },
	{ "threading", "_Condition", "Condition" },
	{ "threading", "_Event", "Event" },
	{ "threading", "_Semaphore", "Semaphore" },
	{ "Queue", NULL, "Queue" },
};

static const struct wrapper *find_wrapper(struct mf_heap heap, uint64_t frame, uint64_t self)
{
	uint64_t module = mf_heap_dict_get(heap, mf_frame_globals(heap, frame), "__name__");
	MF_EACH_IN(wrapper, wrappers)
		if (mf_heap_string_is(heap, module, wrapper->module) &&
		    (!wrapper->class || mf_heap_is_instance(heap, self, wrapper->class)))
			return wrapper;
	return NULL;
}

struct lookup {
	struct mf_heap heap;
	uint64_t wanted, found;
	bool may_be_wrapped;
};

static bool check_entry(struct mf_dict_entry entry, void *arg)
{
	struct lookup *lookup = arg;
	if (entry.value == lookup->wanted ||
	    (lookup->may_be_wrapped && mf_unwrap_semlock(lookup->heap, entry.value) == lookup->wanted))
		lookup->found = entry.value;
	return !lookup->found;
}

// Condition.wait makes a lock for its thread to sleep on, and keeps that in a local variable.
static bool is_private_lock(struct mf_objects objects, const struct mf_dumped_frame *frame, uint64_t lock)
{
	struct lookup lookup = { objects.heap, .wanted = lock };
	if (mf_condition_waited_on(objects, frame))
		mf_each_fast_local(objects, frame->address, check_entry, &lookup);
	return lookup.found;
}

// False if the frame is no method of an object that the lock is part of.
static bool climb(struct mf_objects objects, const struct mf_dumped_frame *frame, struct mf_lock *lock)
{
	struct mf_heap heap = objects.heap;
	uint64_t self = mf_frame_self(objects, frame->address);
	const struct wrapper *wrapper = find_wrapper(heap, frame->address, self);
	if (!wrapper || self == lock->object_address)
		return wrapper != NULL;
	bool is_semlock = mf_heap_is_instance(heap, lock->object_address, "_multiprocessing.SemLock");
	struct lookup part = { heap, lock->object_address, .may_be_wrapped = is_semlock };
	mf_each_own_attribute(heap, self, check_entry, &part);
	if (!part.found && !is_private_lock(objects, frame, lock->object_address))
		return false;
	// Only its class tells multiprocessing's BoundedSemaphore(1), as in a Queue(1), from a Lock.
	if (is_semlock && mf_heap_is_instance(heap, wrapper->title ? part.found : self, "Semaphore")) {
		lock->object = "multiprocessing.Semaphore";
		lock->role = MF_LOCK_SIGNAL;
	}
	lock->object_address = self;
	if (wrapper->title) {
		lock->object = wrapper->title;
		lock->role = !part.found || lock->role == MF_LOCK_SIGNAL ? MF_LOCK_SIGNAL : MF_LOCK_GUARD;
	}
	return true;
}

// A thread's ident is an address, and so has two digits. 0 for anything else, such as None.
static uint64_t read_ident(struct mf_objects objects, uint64_t number)
{
	struct mf_heap heap = objects.heap;
	uint32_t digits[2];
	unsigned tag_bits = heap.layout->version >= MF_PYTHON(3, 12) ? INT_TAG_BITS : 0;
	if (mf_kind_of(objects, number) != MF_KIND_INT ||
	    mf_heap_field(heap, number, MF_OB_SIZE) >> tag_bits != MF_COUNT(digits) ||
	    !mf_snapshot_read(heap.memory, number + heap.layout->object.size + INT_DIGITS, digits, sizeof digits))
		return 0;
	return (uint64_t)digits[1] << MF_INTEGER_DIGIT_BITS | digits[0];
}

// importlib has a lock of its own making for each module that is being imported.
static bool explain_module_lock(struct mf_task_walk *walk, const struct mf_dumped_frame *frame, struct mf_lock *lock)
{
	struct mf_heap heap = walk->objects.heap;
	uint64_t self = mf_frame_self(walk->objects, frame->address);
	if (!mf_heap_is_instance(heap, self, "_ModuleLock") || mf_heap_attribute(heap, self, "wakeup") != lock->address)
		return false;
	char *name = mf_heap_read_string(heap, mf_heap_attribute(heap, self, "name"));
	lock->object = "import lock";
	lock->role = MF_LOCK_IMPORT;
	lock->variable = name ? mf_pool_string(walk->inspection->texts, name) : NULL;
	lock->owner_thread = read_ident(walk->objects, mf_heap_attribute(heap, self, "owner"));
	free(name);
	return true;
}

static void name_object(struct mf_task_walk *walk, const mf_dumped_frames *frames, struct mf_lock *lock)
{
	bool is_file = lock->role == MF_LOCK_GUARD;
	lock->object_address = lock->address;
	size_t first = 0;
	while (first < frames->count && climb(walk->objects, &frames->items[first], lock))
		first++;
	MF_EACH(head, &walk->python->tstates.heads)
		if (is_file && !lock->variable)
			lock->variable = mf_find_standard_stream(walk->objects.heap, head->interp, lock->address);
	for (size_t i = first; !lock->variable && i < MF_MIN(frames->count, first + NAMING_FRAMES); i++)
		lock->variable = mf_find_expression(walk->objects, &frames->items[i], lock->object_address,
						    walk->inspection->texts);
}

void mf_explain_lock(struct mf_task_walk *walk, const struct mf_dumped_thread *waiter, struct mf_lock *lock)
{
	if (lock->role == MF_LOCK_IMPORT)
		return;
	mf_dumped_frames frames = { 0 };
	mf_list_dumped_frames(walk, waiter, &frames);
	walk->objects.heap.reach = TABLE_REACH;
	if (!frames.count || !explain_module_lock(walk, frames.items, lock))
		name_object(walk, &frames, lock);
	mf_vec_free(&frames);
}
