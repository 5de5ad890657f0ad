#include "runtime/cpython/task_walk.h"

#include "runtime/cpython/frames.h"
#include "runtime/cpython/scalars.h"

void mf_report_task(struct mf_task_walk *walk, const char *kind, uint64_t name, const char *fallback)
{
	struct mf_spelling text;
	text.length = 0;
	enum mf_kind name_kind = mf_kind_of(walk->objects, name);
	mf_spell(&text, name_kind == MF_KIND_INT ? "Task-" : "");
	bool is_named = name_kind == MF_KIND_INT ? mf_repr_scalar(walk->objects, name, name_kind, &text) :
						   mf_spell_name(walk->objects.heap, name, &text);
	walk->stack.frames.count = 0;
	mf_cpython_name_frames(walk->python, &walk->chain, walk->inspection->memory, &walk->stack);
	walk->inspection->add_task(walk->inspection, kind, is_named ? text.text : fallback, &walk->stack);
}
