#include "runtime/cpython/held_locks.h"

#include "runtime/cpython/awaits.h"
#include "runtime/cpython/tables.h"
#include "runtime/cpython/with_blocks.h"

// Of one thread's context managers.
#define MAX_GENERATORS 64
#define TABLE_REACH 4096

enum { SEMLOCK_COUNT = 16 }; // counted from the end of the object header

struct scan {
	struct mf_task_walk *walk;
	const struct mf_map *wanted;
	mf_lock_addresses *held;
	unsigned generators;
	// The frames met so far, which all have run since the `with` statements that are met from here on were entered.
	mf_dumped_frames inner;
	// Those are examined only once a lock turns up, as most threads hold none that is wanted.
	size_t examined;
	bool may_have_released;
	struct mf_map waited_on; // the locks of Conditions
};

static uint64_t lock_of(struct mf_heap heap, uint64_t manager)
{
	return mf_unwrap_semlock(heap, mf_is_condition(heap, manager) ? mf_condition_lock(heap, manager) : manager);
}

// These modules release only locks of their own, and do so above lines where threads wait, as in Popen.wait.
static bool keeps_callers_locks(struct mf_heap heap, const struct mf_dumped_frame *frame)
{
	static const char *const modules[] = { "subprocess", "logging", "multiprocessing.queues" };
	uint64_t name = mf_heap_dict_get(heap, mf_frame_globals(heap, frame->address), "__name__");
	MF_EACH_IN(module, modules)
		if (mf_heap_string_is(heap, name, *module))
			return true;
	return false;
}

static bool is_still_held(struct scan *scan, uint64_t lock)
{
	struct mf_objects objects = scan->walk->objects;
	for (; scan->examined < scan->inner.count && !scan->may_have_released; scan->examined++) {
		const struct mf_dumped_frame *frame = &scan->inner.items[scan->examined];
		uint64_t condition = mf_condition_waited_on(objects, frame);
		if (condition)
			mf_map_put(&scan->waited_on, lock_of(objects.heap, condition), scan);
		else
			scan->may_have_released = mf_has_passed_attribute(objects.heap, frame, "release") &&
						  !keeps_callers_locks(objects.heap, frame);
	}
	// multiprocessing sets the count to 0 in a child, whose stack may have a `with` that the parent entered.
	bool is_inherited = mf_heap_is_instance(objects.heap, lock, "_multiprocessing.SemLock") &&
			    (int32_t)mf_heap_field(objects.heap, lock, SEMLOCK_COUNT) <= 0;
	return !scan->may_have_released && !mf_map_get(&scan->waited_on, lock) && !is_inherited;
}

// For a manager that contextlib has made of a generator.
static bool find_generator_frame(struct mf_task_walk *walk, uint64_t manager, struct mf_dumped_frame *ret)
{
	struct mf_heap heap = walk->objects.heap;
	if (!mf_heap_is_instance(heap, manager, "_GeneratorContextManager") &&
	    !mf_heap_is_instance(heap, manager, "GeneratorContextManager"))
		return false;
	uint64_t generator = mf_heap_attribute(heap, manager, "gen");
	uint64_t frame =
		mf_kind_of(walk->objects, generator) == MF_KIND_GENERATOR ? mf_suspended_frame(heap, generator) : 0;
	walk->chain.frames.count = 0;
	if (!frame || mf_chain_add_parked(&walk->chain, walk->python, heap.memory, frame, true))
		return false;
	const struct mf_chain_frame *found = walk->chain.frames.items;
	*ret = (struct mf_dumped_frame){ found->address, found->code, found->position, found->position };
	return found->position >= 0 && found->position <= INT32_MAX;
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_GENERATORS bounds it.
static void scan_frame(struct scan *scan, struct mf_dumped_frame frame)
{
	struct mf_heap heap = scan->walk->objects.heap;
	uint64_t managers[MF_MAX_MANAGERS];
	size_t count = mf_vec_push(&scan->inner, frame) ? mf_list_managers(heap, &frame, managers) : 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t lock = lock_of(heap, managers[i]);
		struct mf_dumped_frame generator;
		if (mf_map_get(scan->wanted, lock) && is_still_held(scan, lock)) {
			(void)mf_vec_push(scan->held, lock);
		} else if (scan->generators < MAX_GENERATORS &&
			   find_generator_frame(scan->walk, managers[i], &generator)) {
			scan->generators++;
			scan_frame(scan, generator);
		}
	}
}

void mf_list_held_locks(struct mf_task_walk *walk, const struct mf_dumped_thread *thread, const struct mf_map *wanted,
			mf_lock_addresses *ret)
{
	struct scan scan = { walk, wanted, .held = ret };
	mf_dumped_frames frames = { 0 };
	mf_list_dumped_frames(walk, thread, &frames);
	walk->objects.heap.reach = TABLE_REACH;
	MF_EACH(frame, &frames)
		scan_frame(&scan, *frame);
	mf_vec_free(&frames);
	mf_vec_free(&scan.inner);
	mf_map_free(&scan.waited_on, NULL);
}
