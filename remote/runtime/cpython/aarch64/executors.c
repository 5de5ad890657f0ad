#include "runtime/cpython/executors.h"

void mf_executors_init(struct mf_executors *executors, struct mf_runtime_context context, struct mf_module *module,
		       unsigned version, const struct mf_evaluator *evaluator)
{
	*executors = (struct mf_executors){ .context = context, .evaluator = evaluator };
}

enum mf_unwind_status mf_executors_step(const struct mf_executors *executors, const struct mf_frame_step *step)
{
	return MF_UNWIND_NO_INFO;
}

bool mf_executors_exist(struct mf_executors *executors)
{
	return false;
}
