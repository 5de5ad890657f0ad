#include "runtime/cpython/task_walk.h"

#include "runtime/cpython/frames.h"
#include "runtime/cpython/scalars.h"

static bool spell_name(struct mf_objects objects, uint64_t name, struct mf_spelling *text)
{
	enum mf_kind kind = mf_kind_of(objects, name);
	mf_spell(text, kind == MF_KIND_INT ? "Task-" : "");
	return kind == MF_KIND_INT ? mf_repr_scalar(objects, name, kind, text) :
				     mf_spell_name(objects.heap, name, text);
}

void mf_report_task(struct mf_task_walk *walk, struct mf_found_task task, uint64_t name)
{
	struct mf_spelling text = { 0 };
	if (name && spell_name(walk->objects, name, &text))
		task.name = text.text;
	walk->stack.frames.count = 0;
	mf_cpython_name_frames(walk->python, &walk->chain, walk->inspection->memory, &walk->stack);
	task.stack = &walk->stack;
	task.awaiters = &walk->awaiters;
	walk->inspection->add_task(walk->inspection, &task);
	free(text.text);
}

void mf_end_task_walk(struct mf_task_walk *walk)
{
	mf_chain_free(&walk->chain);
	mf_vec_free(&walk->stack.frames);
	mf_vec_free(&walk->awaiters);
	mf_thread_names_forget(&walk->green_threads);
}
