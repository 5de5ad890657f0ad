#include "runtime/cpython/asyncio.h"

#include "runtime/cpython/awaits.h"
#include "runtime/cpython/tables.h"
#include "runtime/loop_guard.h"

enum { STATE_PENDING = 0 };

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

static void add_task(struct mf_task_walk *walk, uint64_t task)
{
	struct mf_heap heap = walk->objects.heap;
	const struct mf_cpython_layout *layout = heap.layout;
	bool is_in_c = mf_kind_of(walk->objects, task) == MF_KIND_TASK;
	bool is_pending = is_in_c ? (uint32_t)mf_heap_field(heap, task, layout->task.state) == STATE_PENDING :
				    !mf_heap_attribute(heap, task, "_state"); // a pending task uses its class's value
	uint64_t coroutine =
		is_in_c ? mf_heap_field(heap, task, layout->task.coro) : mf_heap_attribute(heap, task, "_coro");
	if (is_pending && mf_walk_awaits(walk, coroutine))
		mf_report_task(walk, "asyncio",
			       is_in_c ? mf_heap_field(heap, task, layout->task.coro + MF_WORD) :
					 mf_heap_attribute(heap, task, "_name"),
			       NULL);
}

static bool add_referent(struct mf_dict_entry entry, void *arg)
{
	struct mf_task_walk *walk = arg;
	if (mf_kind_of(walk->objects, entry.key) == MF_KIND_WEAKREF)
		add_task(walk, mf_heap_field(walk->objects.heap, entry.key, MF_WEAKREF_OBJECT));
	return true;
}

static void add_list(struct mf_task_walk *walk, uint64_t head, uint64_t node_offset)
{
	struct mf_heap heap = walk->objects.heap;
	struct mf_loop_guard guard = { 0 };
	for (uint64_t node = mf_heap_word(heap, head); node && node != head && !mf_loop_guard_step(&guard, node);
	     node = mf_heap_word(heap, node))
		add_task(walk, node - node_offset);
}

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

static void add_linked_tasks(struct mf_task_walk *walk, uint64_t interp)
{
	struct published_offsets offsets;
	if (!mf_snapshot_read(walk->objects.heap.memory, find_published(walk->python), &offsets, sizeof offsets) ||
	    offsets.task.coro != walk->objects.heap.layout->object.size + walk->objects.heap.layout->task.coro) {
		mf_notice(walk->inspection->notices, "asyncio's tasks are not where we expect them, and are left out");
		return;
	}
	MF_EACH(tstate, &walk->python->tstates.known.all)
		if (tstate->interp == interp)
			add_list(walk, tstate->address + offsets.thread.tasks_head, offsets.task.node);
	add_list(walk, interp + offsets.interp.tasks_head, offsets.task.node);
}

void mf_list_asyncio_tasks(struct mf_task_walk *walk, uint64_t interp)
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
	uint64_t set = mf_heap_attribute(heap, weak_set, "data");
	if (mf_kind_of(walk->objects, set) == MF_KIND_SET)
		mf_heap_each_in_set(heap, set, add_referent, walk);
	if (version >= MF_PYTHON(3, 14) && mf_heap_module(heap, interp, "_asyncio"))
		add_linked_tasks(walk, interp);
}
