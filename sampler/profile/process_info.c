#include "profile/process_info.h"

#include "common/text.h"

#include <string.h>

static void add_name(struct process_info *info, const char *title, const char *version, const char *language)
{
	list_push(&info->runtimes,
		  ((struct runtime_name){ alloc_copy(title), alloc_copy(version), alloc_copy(language) }));
}

void process_info_add_runtime(struct process_info *info, const struct mf_runtime_info *runtime)
{
	add_name(info, runtime->title, runtime->version, runtime->language);
}

void process_info_copy_runtimes(struct process_info *info, const struct process_info *other)
{
	process_info_clear_runtimes(info);
	EACH(runtime, &other->runtimes)
		add_name(info, runtime->title, runtime->version, runtime->language);
}

void process_info_clear_runtimes(struct process_info *info)
{
	EACH(runtime, &info->runtimes) {
		free(runtime->title);
		free(runtime->version);
		free(runtime->language);
	}
	list_free(&info->runtimes);
}

struct process_info process_info_copy(const struct process_info *info)
{
	struct process_info copy = {
		.pid = info->pid,
		.host = alloc_copy(info->host),
		.ticks = info->ticks,
		.command = alloc_copy(info->command),
		.program_path = alloc_copy(info->program_path),
		.program_build_id = alloc_copy(info->program_build_id),
	};
	process_info_copy_runtimes(&copy, info);
	return copy;
}

void process_info_free(struct process_info *info)
{
	free(info->host);
	free(info->command);
	free(info->program_path);
	free(info->program_build_id);
	process_info_clear_runtimes(info);
}

bool process_info_runs_python(const struct process_info *info)
{
	EACH(runtime, &info->runtimes)
		if (!runtime->language)
			return true;
	return false;
}

const char *process_info_language(const struct process_info *info)
{
	EACH(runtime, &info->runtimes)
		if (runtime->language)
			return runtime->language;
	return NULL;
}

// A frame does not say which runtime's work it is. Python's is in its library, or linked into the program.
struct mf_frame process_info_attribute(const struct process_info *info, const struct mf_frame *frame)
{
	struct mf_frame attributed = *frame;
	if (frame->flags & MF_FRAME_VIRTUAL_MACHINE)
		attributed.language = process_info_language(info);
	return attributed;
}

const char *process_info_short_command(const struct process_info *info)
{
	const char *slash = memrchr(info->command, '/', strcspn(info->command, " "));
	return slash ? slash + 1 : info->command;
}

char *process_info_title(const struct process_info *info, size_t others)
{
	if (!info->pid)
		return others ? alloc_format("%s and %zu more", info->command, others) : alloc_copy(info->command);
	char *title = others ? alloc_format("Process %d and %zu more: %s", info->pid, others, info->command) :
			       alloc_format("Process %d: %s", info->pid, info->command);
	EACH(runtime, &info->runtimes) {
		char *longer = alloc_format("%s  (%s %s)", title, runtime->title, runtime->version);
		free(title);
		title = longer;
	}
	return title;
}
