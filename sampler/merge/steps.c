#include "merge/steps.h"

#include "common/labels.h"
#include "common/text.h"
#include "dump/paths.h"
#include "merge/libraries.h"

#include <search.h>
#include <string.h>

// Hosts may keep a program in different directories.
static const char *file_name(const struct step *step)
{
	return step->file ? basename(step->file) : NULL;
}

static int compare_functions(const struct step *a, const struct step *b)
{
	int order = COMPARE(a->kind, b->kind);
	order = order ? order : text_compare(a->function, b->function);
	if (order || (a->function && a->kind != MF_FRAME_PYTHON))
		return order;
	return a->function ? text_compare(file_name(a), file_name(b)) : text_compare(a->module, b->module);
}

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left;
	const struct step *b = right;
	return a->line != b->line ? COMPARE(a->line, b->line) : compare_functions(a, b);
}

static const char *shown_file(const struct mf_frame *frame, const struct dump *dump)
{
	if (!frame->file || !label_is_by_source(frame))
		return frame->file ? basename(frame->file) : NULL;
	return dump->options->full_paths ? frame->file : path_shorten(frame->file, dump->directory);
}

bool frame_is_program(const struct mf_frame *frame, const struct dump *dump)
{
	if (identity_runs_python(&dump->identity))
		return frame->kind == MF_FRAME_PYTHON;
	if (dump->identity.runtimes.count)
		return frame->language;
	return frame->kind != MF_FRAME_GAP && !library_is_libc(frame->module) && !library_call_of(frame);
}

struct step *steps_enter(struct steps *steps, struct texts *texts, struct step *caller, const struct mf_frame *frame,
			 const struct dump *dump)
{
	struct step sought = { .kind = frame->kind,
			       .function = frame->function,
			       .file = frame->file,
			       .module = frame->module,
			       .line = frame->line };
	struct step **known = tfind(&sought, &caller->callees, compare_steps);
	if (known)
		return *known;
	struct step *step = alloc_clone(&sought, sizeof sought);
	step->caller = caller;
	step->depth = caller->depth + 1;
	step->number = steps->all.count + 1;
	step->flags = frame->flags;
	step->function = texts_keep(texts, frame->function);
	step->file = texts_keep(texts, shown_file(frame, dump));
	step->module = texts_keep(texts, frame->module);
	step->is_users = frame->kind == MF_FRAME_PYTHON && frame->file && !path_is_installed(frame->file);
	step->is_program = frame_is_program(frame, dump);
	list_push(&steps->all, step);
	(void)ALLOC_RETRY(tsearch(step, &caller->callees, compare_steps));
	return step;
}

static void empty(struct step *step)
{
	tdestroy(step->callees, list_keeps_item);
	list_free(&step->places);
}

void steps_free(struct steps *steps)
{
	empty(&steps->root);
	EACH(step, &steps->all) {
		empty(*step);
		free(*step);
	}
	list_free(&steps->all);
}

struct step *step_at_line(const struct step *step, int line)
{
	struct step sought = *step;
	sought.line = line;
	struct step **known = tfind(&sought, &step->caller->callees, compare_steps);
	return known ? *known : NULL;
}

struct step *step_in_program(struct step *step)
{
	while (step && !step->is_program)
		step = step->caller;
	return step;
}

const struct step *step_at_depth(const struct step *step, size_t depth)
{
	while (step->depth > depth)
		step = step->caller;
	return step;
}

const struct step *step_shared(const struct step *a, const struct step *b)
{
	a = step_at_depth(a, b->depth);
	b = step_at_depth(b, a->depth);
	while (a != b) {
		a = a->caller;
		b = b->caller;
	}
	return a;
}

bool steps_are_one_function(const struct step *a, const struct step *b)
{
	return compare_functions(a, b) == 0;
}
