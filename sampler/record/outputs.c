#include "record/outputs.h"

#include "analysis/compare.h"
#include "record/rotation.h"
#include "saved/saved.h"

#include <unistd.h>

static bool check_pattern(const char *pattern)
{
	struct output trial;
	char *path = rotation_path(pattern, time(NULL));
	bool works = output_check(&trial, path);
	free(path);
	return works;
}

static bool check_file(struct output *file, const struct destination *destination)
{
	if (!output_check(file, destination->path))
		return false;
	if (destination->format->is_binary && file->stream && isatty(fileno(file->stream)))
		cli_usage_error("the format %s is binary: name a file with -o", destination->format->name);
	return true;
}

bool outputs_check(struct outputs *outputs, const struct options *options)
{
	*outputs =
		(struct outputs){ options, .files = alloc_zeroed(options->destinations.count, sizeof(struct output)) };
	if (options->bases.count && !(outputs->base = saved_load(options->bases.items, options->bases.count)))
		return false;
	for (size_t i = 0; i < options->destinations.count; i++) {
		const struct destination *destination = &options->destinations.items[i];
		if (options->rotation > 0 ? !check_pattern(destination->path) :
					    !check_file(&outputs->files[i], destination))
			return false;
	}
	return true;
}

struct shape outputs_shape(const struct options *options, unsigned detail)
{
	// A recording has left out these frames already.
	bool is_saved = options->shared.sources.count > 0;
	return (struct shape){ detail,
			       .python_only = is_saved && options->shared.flags & MF_PYTHON_ONLY,
			       .view = is_saved ? options->saved_view : NULL,
			       .omitted_labels = options->omitted_labels,
			       .thread_choices = options->thread_choices.items,
			       .thread_choice_count = options->thread_choices.count };
}

static struct profile *compare_with_base(const struct outputs *outputs, const struct profile *whole)
{
	const struct options *options = outputs->options;
	struct shape shape = outputs_shape(options, 0);
	shape.python_only = options->shared.flags & MF_PYTHON_ONLY || whole->python_only || outputs->base->python_only;
	struct profile *now = profile_reshape(whole, &shape);
	shape.view = options->saved_view;
	struct profile *base = profile_reshape(outputs->base, &shape);
	struct profile *compared = profile_compare(base, now);
	profile_destroy(base);
	profile_destroy(now);
	return compared;
}

static struct profile *reshape_for(const struct options *options, const struct format *format,
				   const struct profile *whole)
{
	struct shape shape = outputs_shape(
		options, format->detail | (options->shared.flags & MF_READABLE_NAMES ? format->readable_detail : 0));
	shape.has_process_roots = whole->has_process_roots && !options->shared.merges;
	shape.has_thread_roots = whole->has_thread_roots || options->by_thread;
	shape.omits_root_frames = format->has_no_roots;
	return profile_reshape(whole, &shape);
}

static bool write_file(const struct outputs *outputs, struct output *file, const struct format *format,
		       const struct profile *whole)
{
	struct profile *profile = outputs->base && format->can_compare ? compare_with_base(outputs, whole) :
									 reshape_for(outputs->options, format, whole);
	if (format->needs == PROFILE_TIMELINES && profile->split.of_tasks &&
	    profile->split.of_tasks == profile->split.samples)
		cli_say("%s has no stacks: only tasks were chosen, and they have no timeline", file->path);
	FILE *stream = output_start(file);
	if (stream)
		format->write(stream, profile);
	profile_destroy(profile);
	return stream && output_finish(file);
}

static bool write_interval(const struct outputs *outputs, const struct destination *destination,
			   const struct profile *whole)
{
	struct output file;
	char *path = rotation_path(destination->path, whole->date.tv_sec);
	bool written = output_check(&file, path) && write_file(outputs, &file, destination->format, whole);
	free(path);
	return written;
}

bool outputs_write(struct outputs *outputs, const struct profile *whole)
{
	const struct options *options = outputs->options;
	bool written = true;
	// Files come first, since a closed or blocked pipe must not cost them.
	for (int is_stream = 0; is_stream <= 1; is_stream++) {
		for (size_t i = 0; i < options->destinations.count; i++) {
			const struct destination *destination = &options->destinations.items[i];
			struct output *file = &outputs->files[i];
			if (file->is_stream != is_stream)
				continue;
			outputs->has_shown_warnings |=
				destination->format->write == write_report && output_shares_stderr(file);
			written &= options->rotation > 0 ? write_interval(outputs, destination, whole) :
							   write_file(outputs, file, destination->format, whole);
		}
	}
	return written;
}

void outputs_warn(const struct outputs *outputs, const struct profile *whole)
{
	if (outputs->has_shown_warnings)
		return;
	EACH(warning, &whole->warnings)
		cli_say("%s", *warning);
	struct shape shape = outputs_shape(outputs->options, 0);
	char *warning = shape_warning(&shape, whole);
	if (warning)
		cli_say("%s", warning);
	free(warning);
}

void outputs_free(struct outputs *outputs)
{
	free(outputs->files);
	profile_destroy(outputs->base);
}
