#include "record/subject.h"

#include "common/text.h"

#include <string.h>
#include <sys/utsname.h>

struct subject *subject_create(pid_t pid, struct mf_process *process, enum profile_keeps keeps, double rate)
{
	struct subject *subject = alloc_zeroed(1, sizeof *subject);
	*subject = (struct subject){ .info.pid = pid,
				     .process = process,
				     .counter = { keeps, .rate = rate, .tracks.rate = rate },
				     .has_ended = !process };
	struct utsname system;
	if (uname(&system) == 0)
		subject->info.host = alloc_copy(system.nodename);
	if (process) {
		subject_note_runtimes(subject);
		subject_note_command(subject);
	}
	return subject;
}

// Compares texts, since a new runtime can get the address of a runtime that was freed at an exec.
static bool runtimes_are_listed(const struct subject *subject)
{
	size_t index = 0;
	EACH(known, &subject->info.runtimes) {
		const struct mf_runtime_info *runtime = mf_process_runtime(subject->process, index);
		index += runtime && strcmp(runtime->version, known->version) == 0 &&
			 strcmp(runtime->title, known->title) == 0;
	}
	return !mf_process_runtime(subject->process, index);
}

void subject_note_runtimes(struct subject *subject)
{
	// A process that has lost a runtime keeps its old list, since its earlier samples were of those.
	if (runtimes_are_listed(subject))
		return;
	process_info_clear_runtimes(&subject->info);
	const struct mf_runtime_info *runtime;
	for (size_t i = 0; (runtime = mf_process_runtime(subject->process, i)); i++)
		process_info_add_runtime(&subject->info, runtime);
}

void subject_set_command(struct subject *subject, const char *const *words)
{
	free(subject->info.command);
	subject->info.command = text_join_words(words);
}

void subject_note_command(struct subject *subject)
{
	if (!subject->process)
		return;
	subject_set_command(subject, mf_process_command(subject->process));
	const char *build_id;
	const char *path = mf_process_program(subject->process, &build_id);
	if (path) {
		free(subject->info.program_path);
		free(subject->info.program_build_id);
		subject->info.program_path = alloc_copy(path);
		subject->info.program_build_id = alloc_copy(build_id);
	}
}

const struct mf_frame *subject_frame(const struct subject *subject, mf_site site)
{
	return subject->process ? mf_process_frame(subject->process, site) : subject->kept_frames[site];
}

void subject_name_stack(const struct subject *subject, const struct counted_stack *stack, struct frame_buffer *buffer)
{
	buffer->frames.count = 0;
	viewed_clear(&buffer->viewed);
	for (size_t i = 0; i < stack->depth; i++) {
		const struct mf_frame *frame = subject_frame(subject, stack->sites[i]);
		list_push(&buffer->frames, frame);
		viewed_add(&buffer->viewed, frame);
	}
	viewed_finish(&buffer->viewed, buffer->view);
}

void frame_buffer_free(struct frame_buffer *buffer)
{
	list_free(&buffer->frames);
	viewed_free(&buffer->viewed);
}

#define TEXTS_OF(frame) \
	{ \
		&(frame)->function, &(frame)->file, &(frame)->module, &(frame)->reason, &(frame)->module_path, \
			&(frame)->build_id, &(frame)->readable.function, &(frame)->readable.file \
	}

static struct mf_frame *copy_frames(const struct mf_frame *frame)
{
	size_t count = 0;
	for (const struct mf_frame *each = frame; each; each = each->inlined_into)
		count++;
	struct mf_frame *copies = alloc_zeroed(count, sizeof *copies);
	for (struct mf_frame *copy = copies; frame; frame = frame->inlined_into, copy++) {
		*copy = *frame;
		const char **texts[] = TEXTS_OF(copy);
		for (size_t i = 0; i < COUNT(texts); i++)
			*texts[i] = alloc_copy(*texts[i]);
		copy->inlined_into = frame->inlined_into ? copy + 1 : NULL;
	}
	return copies;
}

static void free_frames(struct mf_frame *frames)
{
	for (const struct mf_frame *frame = frames; frame; frame = frame->inlined_into) {
		const char *const *texts[] = TEXTS_OF(frame);
		for (size_t i = 0; i < COUNT(texts); i++)
			free((void *)*texts[i]);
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
	process_info_free(&subject->info);
	free(subject);
}
