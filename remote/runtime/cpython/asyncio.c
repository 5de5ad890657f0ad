#include "runtime/cpython/asyncio.h"

#include "runtime/cpython/awaits.h"
#include "runtime/cpython/futures.h"
#include "runtime/cpython/tables.h"

#define MAX_TASKS 4000000
#define TIME_TO_BE_MAPPED (5 * MF_SECOND)

enum { NODE_NEXT = 0, NODE_PREVIOUS = 8 };

// The section .AsyncioDebug, from 3.14.
struct published_offsets {
	struct {
		uint64_t size, name, awaited_by, is_task, awaited_by_is_set, coro, node;
	} task;
	struct {
		uint64_t size, tasks_head;
	} interp;
	struct {
		uint64_t size, running_loop, running_task, tasks_head;
	} thread;
};

static uint64_t find_published(struct mf_cpython *python)
{
	MF_EACH(mapped, &python->modules->mapped) {
		struct mf_module *module = mapped->module;
		GElf_Shdr section;
		if ((module == python->runtime.module || mf_starts_with(module->file->name, "_asyncio.")) &&
		    mf_module_load(module) && mf_image_section(&module->file->image, ".AsyncioDebug", &section))
			return section.sh_addr + module->bias;
	}
	return 0;
}

static void find_lists(struct mf_task_walk *walk, struct mf_task_registry *registry)
{
	struct mf_heap heap = walk->objects.heap;
	struct published_offsets offsets;
	uint64_t section = find_published(walk->python);
	// A profile can meet the module before the mappings are listed again.
	struct mf_asyncio *asyncio = &walk->python->asyncio;
	if (!section && !asyncio->first_missed_at)
		asyncio->first_missed_at = mf_now();
	if (!section && walk->inspection->is_for_profile && mf_now() < asyncio->first_missed_at + TIME_TO_BE_MAPPED) {
		walk->python->modules_expire = 0;
	} else if (!mf_snapshot_read(heap.memory, section, &offsets, sizeof offsets) ||
		   offsets.task.coro != heap.layout->object.size + heap.layout->task.coro) {
		mf_notice(walk->inspection->notices, "asyncio's tasks are not where we expect them, and are left out");
	} else {
		registry->node_in_task = offsets.task.node;
		registry->head_in_thread = offsets.thread.tasks_head;
		registry->head_in_interp = offsets.interp.tasks_head;
	}
}

static void find_registry(struct mf_task_walk *walk, uint64_t interp)
{
	struct mf_heap heap = walk->objects.heap;
	unsigned version = heap.layout->version;
	uint64_t module = mf_heap_module(heap, interp, "asyncio.tasks");
	if (!module)
		return;
	if (!heap.layout->task.coro) {
		mf_notice(walk->inspection->notices, "asyncio's tasks can be read only from CPython 3.8 on");
		return;
	}
	// Eager tasks are left out: they are running, and move to _scheduled_tasks when they first have to wait.
	uint64_t weak_set =
		mf_heap_attribute(heap, module, version >= MF_PYTHON(3, 12) ? "_scheduled_tasks" : "_all_tasks");
	struct mf_task_registry registry = { .interp = interp, .set = mf_heap_attribute(heap, weak_set, "data") };
	if (version >= MF_PYTHON(3, 14) &&
	    mf_kind_of(walk->objects, mf_heap_module(heap, interp, "_asyncio")) == MF_KIND_MODULE)
		find_lists(walk, &registry);
	(void)mf_vec_push(&walk->python->asyncio.registries, registry);
}

void mf_find_task_registries(struct mf_task_walk *walk)
{
	walk->python->asyncio.registries.count = 0;
	MF_EACH(head, &walk->python->tstates.heads)
		find_registry(walk, head->interp);
}

void mf_read_asyncio_task(struct mf_task_walk *walk, uint64_t address)
{
	struct mf_task_fields fields;
	if (!mf_read_pending_task(walk->objects, address, &fields))
		return;
	struct mf_found_task task = { .kind = "asyncio", .address = address, .state = MF_TASK_WAITING };
	if (!mf_walk_awaits(walk, fields.coroutine)) {
		task.state = MF_TASK_RUNNING;
		walk->chain.frames.count = 0;
	} else if (walk->inspection->is_for_profile && !mf_future_is_pending(walk->objects, fields.awaited)) {
		task.state = MF_TASK_READY;
	}
	mf_find_awaiters(walk, address);
	mf_report_task(walk, task, walk->inspection->is_for_profile ? 0 : fields.name);
}

static void list(struct mf_asyncio *asyncio, uint64_t task)
{
	if (task && asyncio->tasks.count < MAX_TASKS && !mf_map_get(&asyncio->is_listed, task) &&
	    mf_map_put(&asyncio->is_listed, task, asyncio))
		(void)mf_vec_push(&asyncio->tasks, task);
}

static void list_if_in_c(struct mf_task_walk *walk, uint64_t task)
{
	struct mf_task_fields fields;
	if (!mf_map_get(&walk->python->asyncio.is_listed, task) && mf_kind_of(walk->objects, task) == MF_KIND_TASK &&
	    mf_read_pending_task(walk->objects, task, &fields))
		list(&walk->python->asyncio, task);
}

static bool list_referent(struct mf_dict_entry entry, void *arg)
{
	struct mf_task_walk *walk = arg;
	if (mf_kind_of(walk->objects, entry.key) == MF_KIND_WEAKREF)
		list(&walk->python->asyncio, mf_heap_field(walk->objects.heap, entry.key, MF_WEAKREF_OBJECT));
	return true;
}

static void list_neighbours(struct mf_task_walk *walk, const struct mf_task_registry *registry, uint64_t node)
{
	list_if_in_c(walk, mf_heap_word(walk->objects.heap, node + NODE_NEXT) - registry->node_in_task);
	list_if_in_c(walk, mf_heap_word(walk->objects.heap, node + NODE_PREVIOUS) - registry->node_in_task);
}

// A list that changes while it is copied falls into pieces, so it is followed both ways from every known task.
static void list_linked(struct mf_task_walk *walk, const struct mf_task_registry *registry)
{
	const struct mf_asyncio *asyncio = &walk->python->asyncio;
	MF_EACH(tstate, &walk->python->tstates.known.all)
		if (tstate->interp == registry->interp)
			list_neighbours(walk, registry, tstate->address + registry->head_in_thread);
	list_neighbours(walk, registry, registry->interp + registry->head_in_interp);
	for (size_t i = 0; i < asyncio->tasks.count; i++)
		if (mf_kind_of(walk->objects, asyncio->tasks.items[i]) == MF_KIND_TASK)
			list_neighbours(walk, registry, asyncio->tasks.items[i] + registry->node_in_task);
}

void mf_list_asyncio_tasks(struct mf_task_walk *walk)
{
	struct mf_asyncio *asyncio = &walk->python->asyncio;
	// A running target may be changing its registries, so a profile also tries the last listing's addresses.
	size_t earlier = walk->inspection->is_for_profile ? asyncio->tasks.count : 0;
	asyncio->tasks.count = 0;
	mf_map_clear(&asyncio->is_listed, NULL);
	for (size_t i = 0; i < earlier; i++)
		list_if_in_c(walk, asyncio->tasks.items[i]);
	MF_EACH(registry, &asyncio->registries) {
		if (mf_kind_of(walk->objects, registry->set) == MF_KIND_SET)
			mf_heap_each_in_set(walk->objects.heap, registry->set, list_referent, walk);
		if (registry->node_in_task)
			list_linked(walk, registry);
	}
	MF_EACH(task, &asyncio->tasks)
		mf_read_asyncio_task(walk, *task);
}
