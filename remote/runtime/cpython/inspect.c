#include "runtime/cpython/inspect.h"

#include "runtime/cpython/answers.h"
#include "runtime/cpython/asyncio.h"
#include "runtime/cpython/greenlets.h"
#include "runtime/cpython/held_locks.h"
#include "runtime/cpython/locals.h"
#include "runtime/cpython/lock_objects.h"
#include "runtime/cpython/repr.h"
#include "runtime/cpython/tables.h"

// A module can finish its import, or a class be defined, with no change in the number of modules.
#define MODULES_LIFETIME (2 * MF_SECOND)

static struct mf_task_walk start_walk(struct mf_runtime *runtime, struct mf_inspection *inspection)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	return (struct mf_task_walk){
		python, inspection, .objects = { { &python->build.layout, inspection->memory, 0 }, &inspection->types }
	};
}

static void list_frames(struct mf_runtime *runtime, struct mf_inspection *inspection, struct mf_python_stack *ret)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	mf_cpython_look(walk.python);
	ret->frames.count = 0;
	MF_EACH(tstate, &walk.python->tstates.known.all) {
		mf_chain_walk(&walk.chain, walk.python, inspection->memory, tstate->address, 0);
		MF_EACH(frame, &walk.chain.frames) {
			struct mf_python_frame listed = { .address = frame->address,
							  .identity = mf_frame_identity(frame) };
			if (!mf_vec_push(&ret->frames, listed))
				break;
		}
	}
	mf_end_task_walk(&walk);
}

static const struct mf_variable *read_locals(struct mf_runtime *runtime, struct mf_inspection *inspection,
					     uint64_t frame, bool arguments_only)
{
	return mf_cpython_read_locals(start_walk(runtime, inspection).objects, inspection, frame, arguments_only);
}

static const char *spell_object(struct mf_runtime *runtime, struct mf_inspection *inspection, uint64_t object)
{
	struct mf_spelling spelling = { 0 };
	bool is_live = mf_repr_if_live(start_walk(runtime, inspection).objects, object, &spelling);
	const char *text = is_live && spelling.text ? mf_pool_string(inspection->texts, spelling.text) : NULL;
	free(spelling.text);
	return text;
}

static struct mf_error *evaluate(struct mf_runtime *runtime, struct mf_inspection *inspection,
				 const struct mf_expression *expression, const char **ret)
{
	return mf_answer(start_walk(runtime, inspection).objects, expression, inspection->texts, ret);
}

// An object's type has a type too, and so on up to `type`, which is its own. That one's name is in the interpreter's
// file.
static bool owns_object(struct mf_runtime *runtime, struct mf_snapshot *memory, uint64_t object)
{
	struct mf_heap heap = { &((struct mf_cpython *)runtime)->build.layout, memory, 0 };
	for (int depth = 0; object && depth < MF_MAX_BASES; depth++) {
		uint64_t type = mf_heap_type_of(heap, object);
		if (type == object)
			return mf_module_has_address(runtime->module, mf_heap_field(heap, type, MF_TP_NAME));
		object = type;
	}
	return false;
}

// In 2.7 each structure repeats the header's members, and Rust's bindings have a tag of their own.
static bool is_object_header(const char *tag, const char *first_member)
{
	return strcmp(tag, "_object") == 0 || strcmp(first_member, "ob_refcnt") == 0;
}

static void find_greenlet_types(struct mf_task_walk *walk)
{
	MF_EACH(head, &walk->python->tstates.heads)
		mf_find_greenlet_types(walk, head->interp);
}

static void search_tasks(struct mf_runtime *runtime, struct mf_inspection *inspection)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	mf_cpython_look(walk.python);
	find_greenlet_types(&walk);
	mf_search_greenlets(&walk);
}

static uint64_t modules_key(struct mf_task_walk *walk)
{
	struct mf_heap heap = walk->objects.heap;
	uint64_t key = 0;
	MF_EACH(head, &walk->python->tstates.heads) {
		uint64_t modules = mf_heap_word(heap, head->interp + heap.layout->interp.modules);
		key = mf_mix(mf_mix(key, modules), mf_heap_dict_size(heap, modules));
	}
	return key;
}

static void follow_tasks(struct mf_runtime *runtime, struct mf_inspection *inspection)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	struct mf_cpython *python = walk.python;
	mf_cpython_look(python);
	uint64_t key = modules_key(&walk);
	if (key != python->modules_key || mf_now() > python->modules_expire) {
		python->modules_key = key;
		python->modules_expire = mf_now() + MODULES_LIFETIME;
		mf_find_task_registries(&walk);
		find_greenlet_types(&walk);
	}
	mf_follow_greenlets(&walk);
}

static void list_tasks(struct mf_runtime *runtime, struct mf_inspection *inspection)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	mf_cpython_look(walk.python);
	mf_codes_begin_generation(&walk.python->codes);
	if (!inspection->is_for_profile)
		mf_find_task_registries(&walk);
	mf_list_asyncio_tasks(&walk);
	mf_list_greenlets(&walk);
	mf_end_task_walk(&walk);
}

static void read_task(struct mf_runtime *runtime, struct mf_inspection *inspection, uint64_t address)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	if (!mf_read_greenlet(&walk, address))
		mf_read_asyncio_task(&walk, address);
	mf_end_task_walk(&walk);
}

static void explain_lock(struct mf_runtime *runtime, struct mf_inspection *inspection,
			 const struct mf_dumped_thread *waiter, struct mf_lock *lock)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	mf_explain_lock(&walk, waiter, lock);
	mf_end_task_walk(&walk);
}

static void list_held_locks(struct mf_runtime *runtime, struct mf_inspection *inspection,
			    const struct mf_dumped_thread *thread, const struct mf_map *wanted, mf_lock_addresses *ret)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	mf_list_held_locks(&walk, thread, wanted, ret);
	mf_end_task_walk(&walk);
}

const struct mf_inspect_ops mf_cpython_inspect_ops = {
	.list_frames = list_frames,
	.read_locals = read_locals,
	.search_tasks = search_tasks,
	.list_tasks = list_tasks,
	.follow_tasks = follow_tasks,
	.read_task = read_task,
	.explain_lock = explain_lock,
	.list_held_locks = list_held_locks,
	.spell_object = spell_object,
	.evaluate = evaluate,
	.owns_object = owns_object,
	.is_object_header = is_object_header,
};

void mf_cpython_forget_tasks(struct mf_cpython *python)
{
	mf_vec_free(&python->asyncio.registries);
	mf_vec_free(&python->asyncio.tasks);
	mf_map_free(&python->asyncio.is_listed, NULL);
	mf_map_free(&python->greenlets.types, NULL);
	mf_vec_free(&python->greenlets.list);
	mf_watch_free(&python->greenlets.watch);
}
