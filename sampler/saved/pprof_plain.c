// pprof_plain.c: reads a profile from pprof's own fields.
#include "common/clock.h"
#include "profile/guess.h"
#include "saved/comments.h"
#include "saved/loose.h"
#include "saved/pprof.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_COMMENTS 10000

// The frames of one location: several if calls were inlined there.
struct chain {
	size_t start, count; // in `chained_frames`
};

struct plain_reader {
	const struct pprof_file *file;
	size_t column;				   // of the samples' values
	int64_t value_per_sample;		   // in that column
	struct chain *chains;			   // parallel to the file's locations
	LIST(const struct frame *) chained_frames; // each chain innermost first
	struct loose_stacks stacks;
};

static bool is(const struct pprof_file *file, uint64_t index, const char *text)
{
	return strcmp(pprof_file_string(file, index), text) == 0;
}

static bool is_time(const struct pprof_file *file, const struct pprof_value_type *type)
{
	return (is(file, type->type, "cpu") || is(file, type->type, "wall")) && is(file, type->unit, "nanoseconds");
}

// Time is preferred to counts, since it stays true when `go tool pprof` adds up files of different rates.
static void choose_column(struct plain_reader *reader)
{
	const struct pprof_file *file = reader->file;
	const struct pprof_profile *message = file->message;
	struct profile *profile = file->reading->profile;
	bool has_period = message->period > 0 && message->period_types_count && is_time(file, message->period_types[0]);
	if (has_period) {
		profile->rate = reading_rate(file->reading, NS_PER_SECOND / (double)message->period);
		profile->mode = is(file, message->period_types[0]->type, "cpu") ? MF_MODE_CPU : MF_MODE_WALL;
		profile->stats.seconds = reading_seconds(file->reading, (double)message->duration_ns / NS_PER_SECOND);
	}
	for (size_t i = 0; i < message->sample_types_count; i++) {
		const struct pprof_value_type *type = message->sample_types[i];
		bool has_time = has_period && is_time(file, type);
		if (has_time || (!reader->value_per_sample && is(file, type->type, "samples"))) {
			reader->column = i;
			reader->value_per_sample = has_time ? message->period : 1;
		}
	}
	const struct pprof_value_type *last = message->sample_types[message->sample_types_count - 1];
	if (!reader->value_per_sample)
		reading_fail(file->reading, "it measures %.40s in %.40s, and not samples or sampled time",
			     pprof_file_string(file, last->type), pprof_file_string(file, last->unit));
}

static const char *string_or_null(const struct pprof_file *file, uint64_t index)
{
	const char *text = pprof_file_string(file, index);
	return *text ? text : NULL;
}

static void add_frame(struct plain_reader *reader, const struct pprof_location *location, const char *title,
		      const char *source, int line)
{
	const struct pprof_file *file = reader->file;
	struct function function = { .name = title, .file = source };
	const struct pprof_mapping *mapping = location->mapping ? pprof_file_mapping(file, location->mapping) : NULL;
	if (mapping && (function.module_path = string_or_null(file, mapping->file))) {
		const char *slash = strrchr(function.module_path, '/');
		function.module = slash ? slash + 1 : function.module_path;
		function.build_id = string_or_null(file, mapping->build_id);
	}
	list_push(&reader->chained_frames,
		  guess_frame(&file->reading->profile->frames, &(struct frame){ .function = &function, .line = line }));
}

static struct chain read_location(struct plain_reader *reader, const struct pprof_location *location)
{
	const struct pprof_file *file = reader->file;
	size_t start = reader->chained_frames.count;
	for (size_t i = 0; i < location->lines_count && !file->reading->error; i++) {
		const struct pprof_function *function = pprof_file_function(file, location->lines[i]->function);
		if (function)
			add_frame(reader, location, pprof_file_string(file, function->title),
				  string_or_null(file, function->source), pprof_file_line(file, location->lines[i]));
	}
	if (!location->lines_count) {
		char *address = alloc_format("0x%" PRIx64, location->address);
		add_frame(reader, location, address, NULL, 0);
		free(address);
	}
	return (struct chain){ start, reader->chained_frames.count - start };
}

static void read_labels(const struct pprof_file *file, const struct pprof_sample *sample, struct loose_stack *stack)
{
	for (size_t i = 0; i < sample->labels_count; i++) {
		const char *key = pprof_file_string(file, sample->labels[i]->key);
		const char *text = pprof_file_string(file, sample->labels[i]->text);
		if (strcmp(key, "pid") == 0)
			loose_parse_id(text, &stack->pid);
		else if (strcmp(key, "tid") == 0)
			loose_parse_id(text, &stack->tid);
		else if (strcmp(key, "thread") == 0)
			stack->thread = text;
	}
}

static struct chain chain_of(const struct plain_reader *reader, uint64_t id)
{
	struct pprof_location *const *location = pprof_file_location(reader->file, id);
	return location ? reader->chains[location - reader->file->message->locations] : (struct chain){ 0 };
}

static void read_sample(struct plain_reader *reader, const struct pprof_sample *sample)
{
	struct reading *reading = reader->file->reading;
	if (!reading_require(reading, sample->values_count == reader->file->message->sample_types_count,
			     "a sample has the wrong number of values"))
		return;
	if (sample->values[reader->column] < 0)
		reading_fail(reading, "it has negative values, as a difference of profiles does");
	uint64_t unit = (uint64_t)reader->value_per_sample;
	struct loose_stack stack = {
		.count = reading_count(reading, ((uint64_t)sample->values[reader->column] + unit / 2) / unit),
	};
	read_labels(reader->file, sample, &stack);
	for (size_t i = 0; i < sample->locations_count; i++)
		stack.depth += chain_of(reader, sample->locations[i]).count;
	if (!reading_spend(reading, sizeof stack + stack.depth * sizeof(void *)))
		return;
	stack.frames = alloc_zeroed(stack.depth, sizeof(void *));
	size_t depth = stack.depth;
	for (size_t i = 0; i < sample->locations_count; i++) {
		struct chain chain = chain_of(reader, sample->locations[i]);
		for (size_t k = 0; k < chain.count && reader->chained_frames.items; k++)
			stack.frames[--depth] = reader->chained_frames.items[chain.start + k];
	}
	list_push(&reader->stacks, stack);
}

// Gives the process that the title names; its pid is 0 if there is none.
static struct process_info read_comments(const struct pprof_file *file)
{
	const struct pprof_profile *message = file->message;
	struct reading *reading = file->reading;
	struct process_info named = { 0 };
	reading_require(reading, message->comments_count <= MAX_COMMENTS, "it has too many comments");
	for (size_t i = 0; i < message->comments_count && !reading->error; i++)
		comment_read(reading, pprof_file_string(file, message->comments[i]), &named);
	if (message->mappings_count) {
		named.program_path = alloc_copy(string_or_null(file, message->mappings[0]->file));
		named.program_build_id = alloc_copy(string_or_null(file, message->mappings[0]->build_id));
	}
	struct stats *stats = &reading->profile->stats;
	stats->total.ticks = reading_count(reading, (uint64_t)round(stats->seconds * reading->profile->rate));
	stats->total.ticks = MAX(stats->total.ticks, stats->total.troubles[TROUBLE_MISSED]);
	return named;
}

void pprof_read_plain(const struct pprof_file *file)
{
	const struct pprof_profile *message = file->message;
	struct plain_reader reader = { file, .chains = alloc_zeroed(message->locations_count, sizeof *reader.chains) };
	choose_column(&reader);
	struct process_info named = read_comments(file);
	for (size_t i = 0; i < message->locations_count && !file->reading->error; i++)
		reader.chains[i] = read_location(&reader, message->locations[i]);
	for (size_t i = 0; i < message->samples_count && reader.value_per_sample && !file->reading->error; i++)
		read_sample(&reader, message->samples[i]);
	loose_settle(file->reading, &reader.stacks, named.pid ? &named : NULL);
	process_info_free(&named);
	free(reader.chains);
	list_free(&reader.chained_frames);
}
