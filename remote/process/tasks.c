// tasks.c: a profile's look at the tasks of a live process.
#include "process/process.h"

struct mf_error *mf_process_look_at_tasks(struct mf_process *process, const struct mf_task_look **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_error *error = mf_process_require(process, MF_TARGET_LIVE);
	if (error)
		return error;
	struct mf_task_looks *looks = &process->sampling.task_looks;
	mf_look_at_tasks(looks, &process->program);
	// The next sample will follow an exec, or find that the process has ended.
	if (!mf_live_same_program(process->live))
		looks->result = (struct mf_task_look){ 0 };
	error = mf_process_end_call(process, failures, NULL);
	if (!error)
		*ret = &looks->result;
	return error;
}
