#include "runtime/cpython/inspect.h"

#include "runtime/cpython/asyncio.h"
#include "runtime/cpython/greenlets.h"
#include "runtime/cpython/locals.h"

static struct mf_task_walk start_walk(struct mf_runtime *runtime, struct mf_inspection *inspection)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	return (struct mf_task_walk){
		python, inspection, .objects = { { &python->build.layout, inspection->memory, 0 }, &inspection->types }
	};
}

static void end_walk(struct mf_task_walk *walk)
{
	mf_chain_free(&walk->chain);
	mf_vec_free(&walk->stack.frames);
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
	end_walk(&walk);
}

static const struct mf_variable *read_locals(struct mf_runtime *runtime, struct mf_inspection *inspection,
					     uint64_t frame, bool arguments_only)
{
	return mf_cpython_read_locals(start_walk(runtime, inspection).objects, inspection, frame, arguments_only);
}

static void search_tasks(struct mf_runtime *runtime, struct mf_inspection *inspection)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	mf_cpython_look(walk.python);
	walk.python->greenlets.list.count = 0;
	MF_EACH(head, &walk.python->tstates.heads)
		mf_search_greenlets(&walk, head->interp);
}

static void list_tasks(struct mf_runtime *runtime, struct mf_inspection *inspection)
{
	struct mf_task_walk walk = start_walk(runtime, inspection);
	mf_cpython_look(walk.python);
	mf_codes_begin_generation(&walk.python->codes);
	MF_EACH(head, &walk.python->tstates.heads)
		mf_list_asyncio_tasks(&walk, head->interp);
	mf_list_greenlets(&walk);
	end_walk(&walk);
}

const struct mf_inspect_ops mf_cpython_inspect_ops = { list_frames, read_locals, search_tasks, list_tasks };
