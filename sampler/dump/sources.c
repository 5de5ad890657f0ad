#include "dump/sources.h"

#include "common/text.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>

#define LONG_PATH 48
#define FROZEN "<frozen "

static struct source *read_source(struct mf_process *process, const struct mf_frame *frame)
{
	struct source *source = alloc_zeroed(1, sizeof *source);
	source->file = alloc_copy(frame->file);
	struct mf_error *error = mf_process_read_source(process, frame->file, NULL, &source->text);
	source->complaint = alloc_copy(error ? mf_error_message(error) : source->text->warning);
	source->is_missing_native = error && frame->kind != MF_FRAME_PYTHON;
	// The interpreter's frozen modules are on many stacks, and their names say that they have no file.
	source->was_reported = text_starts_with(frame->file, FROZEN);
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

static bool is_import_root(const char *name)
{
	static const char *const versioned[] = { "python", "pypy" };
	for (size_t i = 0; i < COUNT(versioned); i++)
		if (text_starts_with(name, versioned[i]) && isdigit((unsigned char)name[strlen(versioned[i])]) &&
		    text_starts_with(name - strlen("lib/"), "lib/"))
			return true;
	return text_starts_with(name, "site-packages/") || text_starts_with(name, "dist-packages/");
}

static const char *below_import_root(const char *path)
{
	const char *start = path;
	for (const char *slash = path, *next; (slash = strchr(slash, '/')) && (next = strchr(slash + 1, '/')); slash++)
		if (slash - path >= (ptrdiff_t)strlen("lib") && is_import_root(slash + 1))
			start = next + 1;
	return start;
}

bool source_is_installed(const char *path)
{
	return below_import_root(path) != path || text_starts_with(path, FROZEN);
}

const char *source_short_path(const char *path, const char *directory)
{
	const char *start = below_import_root(path);
	size_t length = directory ? strlen(directory) : 0;
	if (start == path && length > 1 && strncmp(path, directory, length) == 0 && path[length] == '/')
		start = path + length + 1;
	// Shortens a long path by whole directories, but keeps the file's own directory.
	const char *end = path + strlen(path);
	for (const char *slash; end - start > LONG_PATH && (slash = strchr(start + 1, '/')) && strchr(slash + 1, '/');)
		start = slash + 1;
	return start;
}
