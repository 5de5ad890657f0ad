#include "control/catching.h"

// An exception that is raised again has a traceback already.
static bool is_at_raise(const struct mf_scene *scene, const struct mf_live_frame *frame)
{
	struct mf_flow flow = { 0 };
	uint32_t at = scene->ops->read_flow(scene->runtime, frame->code, frame->bytecode, &flow) ?
			      MF_NOWHERE :
			      mf_flow_find(&flow, frame->unit);
	bool raises = at != MF_NOWHERE && flow.list.items[at].effect == MF_RAISES;
	mf_vec_free(&flow.list);
	return raises;
}

int mf_breakpoints_catch(struct mf_breakpoints *set, const struct mf_scene *scene, struct mf_halt *halt,
			 struct mf_raised *raised)
{
	struct mf_live_thread thread = { 0 };
	struct mf_live_frame frame = { 0 };
	MF_EACH(each, &set->list) {
		struct mf_breakpoint *catch = &(*each)->shown;
		if (!catch->is_catch || (!thread.top && !mf_read_top_frame(scene, &thread, &frame)) ||
		    !scene->ops->read_raised(scene->runtime, &thread, catch->request, raised) ||
		    (!raised->is_new && !is_at_raise(scene, &frame)))
			continue;
		*halt = (struct mf_halt){ MF_STOP_PYTHON, .frame = frame, .instruction = MF_NOWHERE };
		catch->hits++;
		return catch->number;
	}
	return 0;
}
