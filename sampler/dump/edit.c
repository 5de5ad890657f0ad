// edit.c: applies --locals=NAME, --max-string and --redact to a dump, whether of a process or saved.
#include "dump/dump.h"

#include <string.h>

// One pass over all that a dump has from its target. The first only studies, so that the second can hide a secret also
// where it comes before the name that shows it to be one.
struct pass {
	struct dump *dump;
	bool only_studies;
};

// The sample is constant for the views' sake. It is this dump's alone, and its owner does not read it again.
#define WRITABLE(type, pointer) ((type *)(pointer))

static void *allocate(struct dump *dump, size_t count, size_t size)
{
	void *block = alloc_zeroed(count + 1, size);
	list_push(&dump->edits.blocks, block);
	return block;
}

static const char *edited(struct pass pass, enum mf_text_kind kind, const char *label, const char *text)
{
	struct mf_editor *editor = pass.dump->edits.editor;
	if (!text || !pass.dump->options->values.redacts)
		return text;
	if (!pass.only_studies)
		return ALLOC_RETRY((void *)mf_editor_text(editor, kind, label, text));
	while (!mf_editor_study_text(editor, kind, label, text))
		alloc_handle_failure();
	return text;
}

static void edit_text(struct pass pass, const char *const *text)
{
	const char *result = edited(pass, MF_TEXT_PLAIN, NULL, *text);
	if (result != *text)
		*WRITABLE(const char *, text) = result;
}

static void note_names(const struct value_options *options, const struct mf_variable *list)
{
	for (; list && options->names.count; list = list->next)
		for (size_t i = 0; options->names.items[i]; i++)
			options->sightings[i] |= strcmp(options->names.items[i], list->name) == 0 ? NAME_FOUND : 0;
}

static const struct mf_variable *const *edited_locals(struct pass pass, const struct mf_variable *const *locals,
						      size_t depth)
{
	struct mf_editor *editor = pass.dump->edits.editor;
	if (!locals)
		return NULL;
	if (pass.only_studies) {
		for (size_t i = 0; i < depth; i++)
			while (!mf_editor_study_variables(editor, locals[i]))
				alloc_handle_failure();
		return locals;
	}
	const struct mf_variable **lists = allocate(pass.dump, depth, sizeof(void *));
	for (size_t i = 0; i < depth; i++) {
		while (!mf_editor_variables(editor, locals[i], &lists[i]))
			alloc_handle_failure();
		note_names(&pass.dump->options->values, lists[i]);
	}
	return lists;
}

static void edit_wait(struct pass pass, const struct mf_wait *wait)
{
	edit_text(pass, &wait->text);
	edit_text(pass, &wait->variable);
	edit_text(pass, &wait->path);
	for (size_t i = 0; i < wait->descriptors_listed; i++) {
		const struct mf_descriptor *descriptor = wait->descriptors[i];
		edit_text(pass, &descriptor->text);
		edit_text(pass, &descriptor->name);
		edit_text(pass, &descriptor->local_address);
		edit_text(pass, &descriptor->remote_address);
	}
}

static void edit_thread(struct pass pass, size_t index)
{
	struct mf_thread *thread = WRITABLE(struct mf_thread, pass.dump->sample->threads[index]);
	thread->locals = edited_locals(pass, thread->locals, thread->depth);
	if (thread->wait)
		edit_wait(pass, thread->wait);
	char **name = &pass.dump->names.items[index];
	const char *shown = edited(pass, MF_TEXT_PLAIN, NULL, *name);
	if (shown != *name) {
		free(*name);
		*name = alloc_copy(shown);
	}
}

// A running task is not listed, and only links lead to it. To edit a name again does no harm.
static void edit_task(struct pass pass, struct mf_task_stack *task)
{
	task->locals = edited_locals(pass, task->locals, task->depth);
	edit_text(pass, &task->name);
	for (size_t i = 0; i < task->awaited_count; i++)
		edit_text(pass, &task->awaited[i]->task->name);
	for (size_t i = 0; i < task->awaiter_count; i++)
		edit_text(pass, &task->awaiters[i]->task->name);
	if (task->group_owner)
		edit_text(pass, &task->group_owner->name);
}

static void edit_cycle(struct pass pass, const struct mf_probable_deadlock *cycle)
{
	for (size_t i = 0; i < cycle->count; i++)
		edit_text(pass, &cycle->members[i]->text);
}

static void edit_command(struct pass pass)
{
	const char *const *command = pass.dump->identity.command;
	size_t count = 0;
	while (command[count])
		count++;
	const char **words = allocate(pass.dump, count, sizeof(void *));
	for (size_t i = 0; i < count; i++)
		words[i] = edited(pass, MF_TEXT_ARGUMENT, i ? command[i - 1] : NULL, command[i]);
	pass.dump->identity.command = words;
}

static void edit_all(struct pass pass)
{
	const struct mf_sample *sample = pass.dump->sample;
	edit_command(pass);
	edit_text(pass, &pass.dump->directory);
	edit_text(pass, &sample->abort_message);
	for (size_t i = 0; i < sample->thread_count; i++)
		edit_thread(pass, i);
	for (size_t i = 0; i < sample->task_count; i++)
		edit_task(pass, WRITABLE(struct mf_task_stack, sample->tasks[i]));
	for (size_t i = 0; i < sample->probable_deadlock_count; i++)
		edit_cycle(pass, sample->probable_deadlocks[i]);
}

void dump_edit(struct dump *dump)
{
	const struct value_options *options = &dump->options->values;
	if (!options->names.count && !options->max_string && !options->redacts)
		return;
	for (size_t i = 0; i < options->names.count; i++)
		options->sightings[i] |= NAME_SOUGHT;
	dump->edits.editor = ALLOC_RETRY(mf_editor_create(options->names.items, options->max_string, options->redacts));
	if (options->redacts)
		edit_all((struct pass){ dump, .only_studies = true });
	edit_all((struct pass){ dump, .only_studies = false });
}

struct mf_editor *dump_edit_cycle(const struct options *options, const struct mf_probable_deadlock *cycle)
{
	struct dump owner = { options,
			      .edits.editor = ALLOC_RETRY(mf_editor_create(NULL, 0, options->values.redacts)) };
	edit_cycle((struct pass){ &owner, .only_studies = false }, cycle);
	return owner.edits.editor;
}

const char *dump_edit_source(struct dump *dump, const char *line)
{
	return edited((struct pass){ dump, .only_studies = false }, MF_TEXT_SOURCE, NULL, line);
}

void dump_free_edits(struct dump *dump)
{
	EACH(block, &dump->edits.blocks)
		free(*block);
	list_free(&dump->edits.blocks);
	mf_editor_free(dump->edits.editor);
	dump->edits.editor = NULL;
}

void dump_report_missing_names(const struct options *options)
{
	const struct value_options *values = &options->values;
	for (size_t i = 0; i < values->names.count && values->names.items[i]; i++)
		if (values->sightings[i] == NAME_SOUGHT)
			cli_say("no frame has a value for '%s'", values->names.items[i]);
}
