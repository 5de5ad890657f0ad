#include "record/subject.h"

#include <string.h>

struct subject *subject_create(pid_t pid, struct mf_process *process, enum profile_keeps keeps)
{
	struct subject *subject = alloc_zeroed(1, sizeof *subject);
	*subject = (struct subject){ .pid = pid, .process = process, .counter.keeps = keeps, .has_ended = !process };
	if (process) {
		subject_note_runtime(subject);
		subject_note_command(subject);
	}
	return subject;
}

void subject_note_runtime(struct subject *subject)
{
	const struct mf_runtime_info *runtime = mf_process_runtime(subject->process, 0);
	if (runtime && runtime != subject->runtime_seen) {
		free(subject->runtime);
		subject->runtime = alloc_format("%s %s", runtime->title, runtime->version);
		subject->shows_collections = runtime->shows_collections;
	}
	subject->runtime_seen = runtime;
}

void subject_set_command(struct subject *subject, const char *const *words)
{
	size_t size;
	free(subject->command);
	FILE *stream = alloc_need(open_memstream(&subject->command, &size));
	for (const char *const *word = words; *word; word++)
		fprintf(stream, "%s%s", word == words ? "" : " ", *word);
	fclose(stream);
}

void subject_note_command(struct subject *subject)
{
	if (!subject->process)
		return;
	subject_set_command(subject, mf_process_command(subject->process));
	const char *build_id;
	const char *path = mf_process_program(subject->process, &build_id);
	if (path) {
		free(subject->program_path);
		free(subject->program_build_id);
		subject->program_path = alloc_copy(path);
		subject->program_build_id = alloc_copy(build_id);
	}
}

const char *subject_short_command(const struct subject *subject)
{
	const char *slash = memrchr(subject->command, '/', strcspn(subject->command, " "));
	return slash ? slash + 1 : subject->command;
}

const struct mf_frame *subject_frame(const struct subject *subject, mf_site site)
{
	return subject->process ? mf_process_frame(subject->process, site) : subject->kept_frames[site];
}

static struct mf_frame *copy_frames(const struct mf_frame *frame)
{
	size_t count = 0;
	for (const struct mf_frame *each = frame; each; each = each->inlined_into)
		count++;
	struct mf_frame *copies = alloc_zeroed(count, sizeof *copies);
	for (struct mf_frame *copy = copies; frame; frame = frame->inlined_into, copy++) {
		*copy = *frame;
		const char **texts[] = { &copy->function, &copy->file,	      &copy->module,
					 &copy->reason,	  &copy->module_path, &copy->build_id };
		for (size_t i = 0; i < COUNT(texts); i++)
			*texts[i] = alloc_copy(*texts[i]);
		copy->inlined_into = frame->inlined_into ? copy + 1 : NULL;
	}
	return copies;
}

static void free_frames(struct mf_frame *frames)
{
	for (const struct mf_frame *frame = frames; frame; frame = frame->inlined_into) {
		const char *texts[] = { frame->function, frame->file,	     frame->module,
					frame->reason,	 frame->module_path, frame->build_id };
		for (size_t i = 0; i < COUNT(texts); i++)
			free((void *)texts[i]);
	}
	free(frames);
}

void subject_retire(struct subject *subject)
{
	subject->kept_frames = alloc_zeroed(subject->counter.site_count, sizeof(void *));
	EACH(stack, &subject->counter.stacks) {
		for (size_t i = 0; i < (*stack)->depth; i++) {
			mf_site site = (*stack)->sites[i];
			if (!subject->kept_frames[site])
				subject->kept_frames[site] = copy_frames(mf_process_frame(subject->process, site));
		}
	}
	subject_note_command(subject);
	mf_process_close(subject->process);
	subject->process = NULL;
}

void subject_destroy(struct subject *subject)
{
	for (size_t site = 0; subject->kept_frames && site < subject->counter.site_count; site++)
		free_frames(subject->kept_frames[site]);
	free(subject->kept_frames);
	counter_clear(&subject->counter);
	mf_process_close(subject->process);
	free(subject->command);
	free(subject->program_path);
	free(subject->program_build_id);
	free(subject->runtime);
	free(subject);
}
