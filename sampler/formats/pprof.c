// pprof.c: the gzipped Profile message that `go tool pprof` and profile stores read. Fields that they skip hold the
// rest of the profile, for --from.
#include "common/clock.h"
#include "formats/formats.h"
#include "formats/pprof_heading.h"
#include "profile/titles.h"

#include <math.h>
#include <search.h>
#include <string.h>

#define MAX_LABELS 3

struct writer {
	const struct profile *profile;
	struct pprof_stream stream;
	void *mapping_tree;
	uint64_t mapping_count;
	int64_t period_ns; // 0 if the rate is not known; samples then have a count, but no time
};

// Frees the text.
static uint64_t add_and_free_string(struct writer *writer, char *text)
{
	uint64_t index = pprof_string(&writer->stream, text);
	free(text);
	return index;
}

static int64_t multiply_within_range(int64_t a, int64_t b)
{
	int64_t product;
	return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static struct pprof_value_type value_type(struct writer *writer, const char *type, const char *unit)
{
	struct pprof_value_type message = { .base.descriptor = &pprof_value_type_descriptor };
	message.type = pprof_string(&writer->stream, type);
	message.unit = pprof_string(&writer->stream, unit);
	return message;
}

static void put_types_and_times(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct pprof_value_type count = value_type(writer, "samples", "count");
	pprof_put(&writer->stream, (struct pprof_profile){ PROTOBUF_PART(sample_types, &count) });
	if (!writer->period_ns)
		return;
	struct pprof_value_type time = value_type(writer, profile->mode == MF_MODE_CPU ? "cpu" : "wall", "nanoseconds");
	struct pprof_profile part = {
		PROTOBUF_PART(sample_types, &time),
		PROTOBUF_PART(period_types, &time),
		.period = writer->period_ns,
		.time_ns = profile->date.tv_sec * (int64_t)NS_PER_SECOND + profile->date.tv_nsec,
		.duration_ns = (int64_t)(profile->stats.seconds * NS_PER_SECOND),
	};
	pprof_put(&writer->stream, part);
}

// Frees the text.
static void put_comment(struct writer *writer, char *text)
{
	uint64_t comment = add_and_free_string(writer, text);
	pprof_put(&writer->stream, (struct pprof_profile){ .comments = &comment, .comments_count = 1 });
}

static int compare_mappings(const void *left, const void *right)
{
	const struct pprof_mapping *a = left;
	const struct pprof_mapping *b = right;
	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->build_id, b->build_id);
}

// Gives the mapping's id. Locations have no addresses, so a mapping only names a file.
static uint64_t put_mapping(struct writer *writer, const char *path, const char *build_id)
{
	// Without has_functions, pprof would look for symbols itself.
	struct pprof_mapping key = { .base.descriptor = &pprof_mapping_descriptor, .has_functions = true };
	key.file = pprof_string(&writer->stream, path);
	key.build_id = pprof_string(&writer->stream, build_id);
	struct pprof_mapping **slot = ALLOC_RETRY(tsearch(&key, &writer->mapping_tree, compare_mappings));
	if (*slot == &key) {
		key.id = ++writer->mapping_count;
		*slot = alloc_clone(&key, sizeof key);
		pprof_put(&writer->stream, (struct pprof_profile){ PROTOBUF_PART(mappings, &key) });
	}
	return (*slot)->id;
}

// A system name would make pprof strip "<module>" like the arguments of a C++ template.
static void put_function(struct writer *writer, const struct function *function)
{
	struct pprof_stream *stream = &writer->stream;
	struct pprof_function message = {
		.base.descriptor = &pprof_function_descriptor,
		.id = function->index + 1,
		.title = add_and_free_string(writer, profile_function_title(function)),
		.category = function->category,
		.flags = function->flags,
		.is_nameless = function->is_nameless,
	};
	message.source = pprof_string(stream, function->file);
	message.name = pprof_text(stream, function->name);
	message.file = pprof_text(stream, function->file);
	message.module = pprof_text(stream, function->module);
	message.module_path = pprof_text(stream, function->module_path);
	message.build_id = pprof_text(stream, function->build_id);
	message.language = pprof_text(stream, function->language);
	pprof_put(stream, (struct pprof_profile){ PROTOBUF_PART(functions, &message) });
}

static void put_location(struct writer *writer, const struct frame *frame)
{
	const struct function *function = frame->function;
	struct pprof_line line = {
		.base.descriptor = &pprof_line_descriptor,
		.function = function->index + 1,
		.number = frame->line,
	};
	struct pprof_location location = {
		.base.descriptor = &pprof_location_descriptor,
		.id = frame->index + 1,
		.mapping = function->module_path ? put_mapping(writer, function->module_path, function->build_id) : 0,
		PROTOBUF_PART(lines, &line),
		.flags = frame->flags,
	};
	pprof_put(&writer->stream, (struct pprof_profile){ PROTOBUF_PART(locations, &location) });
}

// The caller sets the values, and frees the locations.
static struct pprof_sample make_sample(struct writer *writer, const struct profile_stack *stack)
{
	const struct measures *measures = &stack->measures;
	struct pprof_sample sample = {
		.base.descriptor = &pprof_sample_descriptor,
		.locations = alloc_zeroed(stack->depth, sizeof(uint64_t)),
		.thread = stack->thread,
		.traits = stack->state.traits,
		.code = stack->state.code,
		.cause = stack->state.cause,
		.awaited = pprof_text(&writer->stream, stack->state.awaited),
		.looks = measures->looks,
		.missed = measures->troubles[TROUBLE_MISSED],
		.dropped = measures->troubles[TROUBLE_DROPPED],
		.gaps = measures->troubles[TROUBLE_GAP],
		.in_short_waits = measures->in_short_waits,
		.in_long_turns = measures->in_long_turns,
		.longest_wait = measures->longest_wait,
		.longest_turn = measures->longest_turn,
		.longest_collection = measures->longest_collection,
	};
	for (size_t depth = stack->depth; depth-- > 0;)
		sample.locations[sample.locations_count++] = stack->frames[depth]->index + 1;
	return sample;
}

// Frees the text.
static void add_label(struct writer *writer, struct pprof_sample *sample, const char *key, char *text)
{
	struct pprof_label *label = sample->labels[sample->labels_count++];
	*label = (struct pprof_label){ .base.descriptor = &pprof_label_descriptor };
	label->text = add_and_free_string(writer, text);
	label->key = pprof_string(&writer->stream, key);
}

// Ids are written as text, since profile stores index text labels and ignore numeric labels. Pyroscope makes a series
// for each set of text labels, which is why --labels can leave some out.
static void add_labels(struct writer *writer, struct pprof_sample *sample, const struct profile_thread *thread)
{
	pid_t pid = writer->profile->processes.items[thread->process].pid;
	unsigned omitted = writer->profile->omitted_labels;
	if (!(omitted & PROFILE_LABEL_PID) && pid)
		add_label(writer, sample, "pid", alloc_format("%d", pid));
	if (!(omitted & PROFILE_LABEL_TID) && thread->tid)
		add_label(writer, sample, "tid", alloc_format("%d", thread->tid));
	if (!(omitted & PROFILE_LABEL_THREAD) && thread->name && *thread->name)
		add_label(writer, sample, "thread", alloc_copy(thread->name));
}

static void put_sample(struct writer *writer, const struct profile_stack *stack)
{
	int64_t count = (int64_t)stack->measures.count;
	struct pprof_label labels[MAX_LABELS];
	struct pprof_sample sample = make_sample(writer, stack);
	sample.values = (int64_t[]){ count, multiply_within_range(count, writer->period_ns) };
	sample.values_count = writer->period_ns ? 2 : 1;
	sample.labels = (struct pprof_label *[MAX_LABELS]){ &labels[0], &labels[1], &labels[2] };
	add_labels(writer, &sample, &writer->profile->threads.items[stack->thread]);
	pprof_put(&writer->stream, (struct pprof_profile){ PROTOBUF_PART(samples, &sample) });
	free(sample.locations);
}

static void put_surveyed(struct writer *writer, const struct profile_stack *stack)
{
	struct pprof_sample sample = make_sample(writer, stack);
	sample.values = (int64_t[]){ (int64_t)stack->measures.count };
	sample.values_count = 1;
	pprof_put(&writer->stream, (struct pprof_profile){ PROTOBUF_PART(survey, &sample) });
	free(sample.locations);
}

void write_pprof(FILE *stream, const struct profile *profile)
{
	struct writer writer = { profile, .period_ns = profile->rate > 0 ? llround(NS_PER_SECOND / profile->rate) : 0 };
	pprof_open(&writer.stream, stream);
	put_types_and_times(&writer);
	put_comment(&writer, profile_title(profile));
	put_comment(&writer, profile_summary(profile));
	EACH(warning, &profile->warnings)
		put_comment(&writer, alloc_format(PPROF_WARNING_PREFIX "%s", *warning));
	pprof_put_heading(&writer.stream, profile);
	const struct process_info *first = &profile->processes.items[0];
	put_mapping(&writer, first->program_path, first->program_build_id); // the first mapping stands for the program
	EACH(function, &profile->frames.functions)
		put_function(&writer, *function);
	EACH(frame, &profile->frames.all)
		put_location(&writer, *frame);
	EACH(stack, &profile->stacks)
		put_sample(&writer, stack);
	EACH(stack, &profile->survey)
		put_surveyed(&writer, stack);
	pprof_close(&writer.stream);
	tdestroy(writer.mapping_tree, free);
}
