#include "dump/sources.h"

#include "dump/paths.h"

#include <string.h>

static struct source *read_source(struct mf_process *process, const struct mf_frame *frame)
{
	struct source *source = alloc_zeroed(1, sizeof *source);
	source->file = alloc_copy(frame->file);
	struct mf_error *error = mf_process_read_source(process, frame->file, NULL, &source->text);
	source->complaint = alloc_copy(error ? mf_error_message(error) : source->text->warning);
	source->is_missing_native = error && frame->kind != MF_FRAME_PYTHON;
	// The interpreter's frozen modules are on many stacks, and their names say that they have no file.
	source->was_reported = path_is_frozen(frame->file);
	mf_error_free(error);
	return source;
}

bool source_is_named(const struct mf_frame *frame)
{
	return frame->file && !frame->language;
}

struct source *sources_get(struct sources *sources, struct mf_process *process, const struct mf_frame *frame)
{
	EACH(known, &sources->all)
		if (strcmp((*known)->file, frame->file) == 0)
			return *known;
	struct source *source = read_source(process, frame);
	list_push(&sources->all, source);
	return source;
}

const char *source_line(struct source *source, int line)
{
	if (!source->text || line < 1)
		return NULL;
	if ((size_t)line <= source->text->line_count)
		return source->text->lines[line - 1];
	if (!source->complaint)
		source->complaint = alloc_format("%s has only %zu lines now, but a frame is at line %d", source->file,
						 source->text->line_count, line);
	return NULL;
}

// Few machines have the sources of their libraries, so one message stands for all of those.
void sources_report(struct sources *sources)
{
	const char *first_native = NULL;
	size_t natives = 0;
	EACH(entry, &sources->all) {
		struct source *source = *entry;
		if (!source->complaint || source->was_reported)
			continue;
		source->was_reported = true;
		if (!source->is_missing_native)
			cli_say("%s", source->complaint);
		else if (!natives++)
			first_native = source->complaint;
	}
	if (natives == 1)
		cli_say("%s", first_native);
	else if (natives)
		cli_say("%zu source files of native code are out of reach; the first: %s", natives, first_native);
}

void sources_free(struct sources *sources)
{
	EACH(source, &sources->all) {
		mf_source_free((*source)->text);
		free((*source)->complaint);
		free((*source)->file);
		free(*source);
	}
	list_free(&sources->all);
}
