// pprof.c: the gzipped Profile message that `go tool pprof` and profile stores read.
#include "common/text.h"
#include "formats/formats.h"
#include "formats/protobuf.h"

#include <math.h>
#include <search.h>
#include <string.h>
#include <zlib.h>

// Field numbers, by message.
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

struct string {
	uint64_t index;
	char *text;
};

struct mapping {
	uint64_t file, build_id; // indices into the string table
};

struct writer {
	const struct profile *profile;
	FILE *stream;
	z_stream zip;
	struct message body;	// the fields that are not compressed yet
	struct message strings; // the table, which is written last
	void *string_tree;
	uint64_t string_count;
	LIST(struct mapping) mappings;
	uint64_t period_ns;
};

static int compare_strings(const void *a, const void *b)
{
	return strcmp(((const struct string *)a)->text, ((const struct string *)b)->text);
}

static void free_string(void *string)
{
	free(((struct string *)string)->text);
	free(string);
}

// Gives the text's index in the string table. The text is escaped: the format demands UTF-8, and pprof prints any byte.
static uint64_t add_string(struct writer *writer, const char *text)
{
	struct string key = { writer->string_count, (char *)(text ? text : "") };
	struct string **slot = ALLOC_RETRY(tsearch(&key, &writer->string_tree, compare_strings));
	if (*slot == &key) {
		key.text = alloc_copy(key.text);
		*slot = memcpy(alloc_zeroed(1, sizeof key), &key, sizeof key);
		char *escaped = text_escape(key.text);
		message_add_bytes(&writer->strings, PROFILE_STRING, escaped, strlen(escaped));
		free(escaped);
		writer->string_count++;
	}
	return (*slot)->index;
}

// Frees the text.
static uint64_t add_and_free_string(struct writer *writer, char *text)
{
	uint64_t index = add_string(writer, text);
	free(text);
	return index;
}

static void add_value_type(struct writer *writer, unsigned field, const char *type, const char *unit)
{
	struct message message = { 0 };
	message_add_number(&message, VALUE_TYPE, add_string(writer, type));
	message_add_number(&message, VALUE_UNIT, add_string(writer, unit));
	message_add_message(&writer->body, field, &message);
}

static void add_heading(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	const char *type = profile->mode == MF_MODE_CPU ? "cpu" : "wall";
	add_value_type(writer, PROFILE_SAMPLE_TYPE, "samples", "count");
	add_value_type(writer, PROFILE_SAMPLE_TYPE, type, "nanoseconds");
	add_value_type(writer, PROFILE_PERIOD_TYPE, type, "nanoseconds");
	struct message *body = &writer->body;
	message_add_number(body, PROFILE_PERIOD, writer->period_ns);
	message_add_number(body, PROFILE_TIME,
			   (uint64_t)profile->date.tv_sec * (uint64_t)NS_PER_SECOND + (uint64_t)profile->date.tv_nsec);
	message_add_number(body, PROFILE_DURATION, (uint64_t)(profile->stats.seconds * NS_PER_SECOND));
	message_add_number(body, PROFILE_COMMENT, add_and_free_string(writer, profile_title(profile)));
	message_add_number(body, PROFILE_COMMENT, add_and_free_string(writer, profile_summary(profile)));
	EACH(warning, &profile->warnings)
		message_add_number(body, PROFILE_COMMENT,
				   add_and_free_string(writer, alloc_format("Warning: %s", *warning)));
}

// Gives the mapping's id. Locations have no addresses, so a mapping only names a file.
static uint64_t add_mapping(struct writer *writer, const char *path, const char *build_id)
{
	struct mapping mapping = { add_string(writer, path), add_string(writer, build_id) };
	for (size_t i = 0; i < writer->mappings.count; i++)
		if (writer->mappings.items[i].file == mapping.file &&
		    writer->mappings.items[i].build_id == mapping.build_id)
			return i + 1;
	list_push(&writer->mappings, mapping);
	struct message message = { 0 };
	message_add_number(&message, MAPPING_ID, writer->mappings.count);
	message_add_number(&message, MAPPING_FILE, mapping.file);
	message_add_number(&message, MAPPING_BUILD_ID, mapping.build_id);
	message_add_number(&message, MAPPING_HAS_FUNCTIONS, true); // or pprof would look for symbols itself
	message_add_message(&writer->body, PROFILE_MAPPING, &message);
	return writer->mappings.count;
}

// A system name would make pprof strip "<module>" like the arguments of a C++ template.
static void add_function(struct writer *writer, const struct function *function)
{
	struct message message = { 0 };
	message_add_number(&message, FUNCTION_ID, function->index + 1);
	message_add_number(&message, FUNCTION_NAME, add_and_free_string(writer, profile_function_title(function)));
	message_add_number(&message, FUNCTION_FILE, add_string(writer, function->file));
	message_add_message(&writer->body, PROFILE_FUNCTION, &message);
}

static void add_location(struct writer *writer, const struct frame *frame)
{
	const struct function *function = frame->function;
	struct message line = { 0 };
	message_add_number(&line, LINE_FUNCTION, function->index + 1);
	message_add_number(&line, LINE_NUMBER, (uint64_t)frame->line);
	struct message location = { 0 };
	message_add_number(&location, LOCATION_ID, frame->index + 1);
	if (function->module_path)
		message_add_number(&location, LOCATION_MAPPING,
				   add_mapping(writer, function->module_path, function->build_id));
	message_add_message(&location, LOCATION_LINE, &line);
	message_add_message(&writer->body, PROFILE_LOCATION, &location);
}

// Ids are written as text, since profile stores index text labels and ignore numeric labels. Pyroscope makes a series
// for each set of text labels, which is why --labels can leave some out.
static void add_label(struct writer *writer, struct message *labels, const char *key, uint64_t text)
{
	struct message label = { 0 };
	message_add_number(&label, LABEL_KEY, add_string(writer, key));
	message_add_number(&label, LABEL_TEXT, text);
	message_add_message(labels, SAMPLE_LABEL, &label);
}

static void add_sample(struct writer *writer, const struct profile_stack *stack)
{
	struct message sample = { 0 };
	struct message list = { 0 };
	for (size_t depth = stack->depth; depth-- > 0;)
		message_add_item(&list, stack->frames[depth]->index + 1);
	message_add_message(&sample, SAMPLE_LOCATIONS, &list);
	message_add_item(&list, stack->measures.count);
	message_add_item(&list, stack->measures.count * writer->period_ns);
	message_add_message(&sample, SAMPLE_VALUES, &list);
	const struct profile_thread *thread = &writer->profile->threads.items[stack->thread];
	pid_t pid = writer->profile->processes.items[thread->process].pid;
	unsigned omitted = writer->profile->omitted_labels;
	if (!(omitted & PROFILE_LABEL_PID))
		add_label(writer, &sample, "pid", add_and_free_string(writer, alloc_format("%d", pid)));
	if (!(omitted & PROFILE_LABEL_TID))
		add_label(writer, &sample, "tid", add_and_free_string(writer, alloc_format("%d", thread->tid)));
	if (!(omitted & PROFILE_LABEL_THREAD) && thread->name && *thread->name)
		add_label(writer, &sample, "thread", add_string(writer, thread->name));
	message_add_message(&writer->body, PROFILE_SAMPLE, &sample);
}

static void start_compressing(struct writer *writer)
{
	enum { GZIP_WRAPPER = 16 }; // added to the window's bits
	while (deflateInit2(&writer->zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MAX_MEM_LEVEL,
			    Z_DEFAULT_STRATEGY) != Z_OK)
		alloc_handle_failure();
}

// Writes and empties the message.
static void compress_part(struct writer *writer, struct message *part, int flush)
{
	unsigned char buffer[BUFSIZ];
	z_stream *zip = &writer->zip;
	zip->next_in = part->bytes.items;
	zip->avail_in = (uInt)part->bytes.count;
	do {
		zip->next_out = buffer;
		zip->avail_out = sizeof buffer;
		deflate(zip, flush);
		fwrite(buffer, 1, sizeof buffer - zip->avail_out, writer->stream);
	} while (!zip->avail_out);
	list_free(&part->bytes);
}

void write_pprof(FILE *stream, const struct profile *profile)
{
	struct writer writer = { profile, stream, .period_ns = (uint64_t)llround(NS_PER_SECOND / profile->rate) };
	start_compressing(&writer);
	add_string(&writer, ""); // the string table must start with ""
	add_heading(&writer);
	const struct process_info *first = &profile->processes.items[0];
	add_mapping(&writer, first->program_path, first->program_build_id); // the first mapping stands for the program
	EACH(function, &profile->frames.functions)
		add_function(&writer, *function);
	EACH(frame, &profile->frames.all)
		add_location(&writer, *frame);
	EACH(stack, &profile->stacks) {
		add_sample(&writer, stack);
		compress_part(&writer, &writer.body, Z_NO_FLUSH); // so that memory does not grow with the stacks
	}
	compress_part(&writer, &writer.body, Z_NO_FLUSH);
	compress_part(&writer, &writer.strings, Z_FINISH);
	deflateEnd(&writer.zip);
	tdestroy(writer.string_tree, free_string);
	list_free(&writer.mappings);
}
