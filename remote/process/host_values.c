// host_values.c: variables and objects for a debugger.
#include "process/process.h"
#include "runtime/path.h"

// Drops the texts of the last answer. Gives the runtime to ask, or NULL if no values can be read.
static struct mf_runtime *start_inspection(struct mf_process *process)
{
	struct mf_host_result *result = &process->host_result;
	struct mf_runtime *runtime = mf_runtimes_inspectable(&process->program.runtimes);
	if (process->kind == MF_TARGET_LIVE || !runtime)
		return NULL;
	mf_pool_free(&result->texts);
	mf_map_free(&result->inspection.spellings, NULL);
	if (!mf_snapshot_reads_through(&result->memory)) {
		mf_snapshot_cache_present(&result->memory, process->target);
		mf_map_free(&result->inspection.types, free);
		result->inspection =
			(struct mf_inspection){ &result->memory, &result->texts, .notices = &process->notices };
	}
	return runtime;
}

const struct mf_variable *mf_host_locals(struct mf_process *process, uint64_t python_frame, bool arguments_only)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_runtime *runtime = python_frame ? start_inspection(process) : NULL;
	if (!runtime)
		return NULL;
	const struct mf_variable *locals = runtime->ops->inspect->read_locals(runtime, &process->host_result.inspection,
									      python_frame, arguments_only);
	mf_process_end_query(process, failures);
	return locals;
}

const char *mf_host_value(struct mf_process *process, uint64_t object)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_runtime *runtime = start_inspection(process);
	if (!runtime)
		return NULL;
	const char *text = runtime->ops->inspect->spell_object(runtime, &process->host_result.inspection, object);
	mf_process_end_query(process, failures);
	return text;
}

void mf_host_forget_values(struct mf_process *process)
{
	mf_snapshot_close(&process->host_result.memory);
}

bool mf_host_is_object_header(const char *tag, const char *first_member)
{
	return mf_is_object_header(tag, first_member);
}

static struct mf_error *evaluate(struct mf_process *process, const struct mf_expression *expression, const char **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_error *error = mf_process_require(process, MF_TARGET_HOST);
	if (error)
		return error;
	struct mf_runtime *runtime = start_inspection(process);
	const struct mf_runtime_info *info = mf_process_runtime(process, 0);
	if (!runtime)
		return info ? mf_error_new(MF_UNSUPPORTED, "the values of %s cannot be read", info->title) :
			      mf_error_new(MF_UNSUPPORTED, "no Python is running");
	error = runtime->ops->inspect->evaluate(runtime, &process->host_result.inspection, expression, ret);
	return mf_process_end_call(process, failures, error);
}

struct mf_error *mf_host_evaluate(struct mf_process *process, uint64_t python_frame, const char *expression,
				  const char **ret)
{
	return evaluate(process, &(struct mf_expression){ .text = expression, .frame = python_frame }, ret);
}

struct mf_error *mf_host_follow(struct mf_process *process, uint64_t object, const char *expression, size_t path_start,
				const char **ret)
{
	return evaluate(process,
			&(struct mf_expression){ .text = expression, .object = object, .path_start = path_start }, ret);
}

size_t mf_host_find_path(const char *expression, size_t from)
{
	return mf_find_path(expression, from);
}
