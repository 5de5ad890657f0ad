// host_values.c: variables and objects for a debugger.
#include "process/process.h"
#include "runtime/path.h"

#include <inttypes.h>

// Drops the texts of the last answer. False if no values can be read.
static bool start_inspection(struct mf_process *process)
{
	struct mf_host_result *result = &process->host_result;
	if (process->kind == MF_TARGET_LIVE || !mf_runtimes_can_be_inspected(&process->program.runtimes))
		return false;
	mf_pool_free(&result->texts);
	mf_map_free(&result->inspection.spellings, NULL);
	if (!mf_snapshot_reads_through(&result->memory)) {
		mf_snapshot_cache_present(&result->memory, process->target);
		mf_map_free(&result->inspection.types, free);
		result->inspection =
			(struct mf_inspection){ &result->memory, &result->texts, .notices = &process->notices };
	}
	return true;
}

// Of the frame, or else of the object. NULL if neither is of a Python whose values can be read.
static struct mf_runtime *find_python(struct mf_process *process, uint64_t frame, uint64_t object)
{
	const struct mf_runtimes *runtimes = &process->program.runtimes;
	struct mf_inspection *inspection = &process->host_result.inspection;
	return frame ? mf_runtimes_of_frame(runtimes, inspection, frame) :
		       mf_runtimes_of_object(runtimes, inspection->memory, object);
}

const struct mf_variable *mf_host_locals(struct mf_process *process, uint64_t python_frame, bool arguments_only)
{
	uint64_t failures = mf_allocation_failures();
	if (!python_frame || !start_inspection(process))
		return NULL;
	struct mf_runtime *runtime = find_python(process, python_frame, 0);
	const struct mf_variable *locals =
		runtime ? runtime->ops->inspect->read_locals(runtime, &process->host_result.inspection, python_frame,
							     arguments_only) :
			  NULL;
	mf_process_end_query(process, failures);
	return locals;
}

const char *mf_host_value(struct mf_process *process, uint64_t object)
{
	uint64_t failures = mf_allocation_failures();
	if (!start_inspection(process))
		return NULL;
	struct mf_runtime *runtime = find_python(process, 0, object);
	const char *text =
		runtime ? runtime->ops->inspect->spell_object(runtime, &process->host_result.inspection, object) : NULL;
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
	const struct mf_runtime_info *info = mf_process_runtime(process, 0);
	if (!start_inspection(process))
		return info ? mf_error_new(MF_UNSUPPORTED, "the values of %s cannot be read", info->title) :
			      mf_error_new(MF_UNSUPPORTED, "no Python is running");
	struct mf_runtime *runtime = find_python(process, expression->frame, expression->object);
	if (!runtime)
		error = mf_error_new(MF_BAD_DATA, "%s: %#" PRIx64 " is no %s of a Python whose values can be read",
				     expression->text, expression->frame ? expression->frame : expression->object,
				     expression->frame ? "running frame" : "object");
	else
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
