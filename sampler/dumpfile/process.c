// process.c: a saved dump as a whole: its schema, and which process it is of.
#include "dump/json_words.h"
#include "dumpfile/decoder.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define SECONDS_PER_MINUTE 60
#define SECONDS_PER_HOUR 3600
#define END_OF_YEAR_9999 253402300800.0

// JSON gives a runtime's title only if that is more than its name with capitals, and release 0.1.0 gave none.
static const char *default_title(const char *name)
{
	static const char *const titles[] = { "CPython", "PyPy" };
	for (size_t i = 0; name && i < COUNT(titles); i++)
		if (strcasecmp(titles[i], name) == 0)
			return titles[i];
	return name;
}

static const struct mf_runtime_info *decode_runtime(struct decoder *decoder, struct json_object *object)
{
	struct mf_runtime_info *runtime = decoder_allocate(decoder, 1, sizeof *runtime);
	runtime->name = need_string(decoder, object, "name");
	runtime->version = need_string(decoder, object, "version");
	runtime->title = get_string(decoder, object, "title") ?: default_title(runtime->name);
	runtime->language = get_string(decoder, object, "language");
	return runtime;
}

// Of "Z", "+05:30" or "-0800", in seconds; NAN for any other text. The %z of older C libraries does not take them all.
static double parse_offset(const char *text)
{
	if (*text != '+' && *text != '-')
		return strcmp(text, "Z") == 0 ? 0 : NAN;
	struct tm parts = { 0 };
	const char *rest = strptime(text + 1, strchr(text, ':') ? "%H:%M" : "%H%M", &parts);
	int seconds = parts.tm_hour * SECONDS_PER_HOUR + parts.tm_min * SECONDS_PER_MINUTE;
	return !rest || *rest ? NAN : (double)(*text == '-' ? -seconds : seconds);
}

static double decode_time(struct decoder *decoder, struct json_object *value)
{
	const char *text = json_string(decoder->json, value);
	if (!text)
		return 0;
	struct tm parts = { 0 };
	char *rest = strptime(text, strchr(text, 'T') ? "%Y-%m-%dT%H:%M:%S" : "%Y-%m-%d %H:%M:%S", &parts);
	double fraction = rest && *rest == '.' ? strtod(rest, &rest) : 0;
	double time = rest && fraction < 1 ? (double)timegm(&parts) + fraction - parse_offset(rest) : NAN;
	if (time >= 0 && time < END_OF_YEAR_9999)
		return time;
	json_fail(decoder->json, value, "is not a time with a zone, such as \"2025-03-01T12:00:00.000Z\"");
	return 0;
}

static void decode_identity(struct decoder *decoder, struct json_object *process, const char *host)
{
	struct identity *identity = &decoder->dump->identity;
	identity->pid = need_id(decoder, process, "pid");
	identity->ppid = get_id(decoder, process, "ppid");
	identity->host = get_string(decoder, process, "host") ?: pool_string(&decoder->pool, host);
	identity->time = decode_time(decoder, json_get(process, "time"));
	identity->start_ticks = get_count(decoder, process, "start_ticks");
	identity->rank = json_get(process, "rank") ? get_id(decoder, process, "rank") : DUMP_NO_RANK;
	identity->world_size = (int)json_unsigned(decoder->json, json_get(process, "world_size"), INT_MAX);

	struct json_object *words = get_list(decoder, process, "command");
	const char **command = decoder_allocate(decoder, json_count(words) + 1, sizeof *command);
	identity->command = command;
	JSON_EACH(word, words)
	*command++ = decode_string(decoder, word);
	struct json_object *runtimes = get_list(decoder, process, "runtimes");
	JSON_EACH(object, runtimes)
	{
		const struct mf_runtime_info *runtime = decode_runtime(decoder, object);
		if (decoder->json->error)
			break;
		list_push(&identity->runtimes, runtime);
	}
}

// A dump saves only its longest stop.
static void decode_hold(struct decoder *decoder, struct json_object *process)
{
	if (!json_get(process, "held_us"))
		return;
	uint64_t *longest = decoder_allocate(decoder, 1, sizeof *longest);
	*longest = get_nanoseconds(decoder, process, "held_us");
	decoder->sample->stop_ns = longest;
	decoder->sample->stop_count = 1;
}

// Variables that are not shown must not be kept, since tasks are grouped by all that they have.
static unsigned what_to_keep(const struct options *options)
{
	if (options->json)
		return MF_WANT_LOCALS | MF_WANT_TASK_LOCALS;
	return options->wants | (options->interactive ? MF_WANT_LOCALS : 0);
}

void decode_dump(struct json *json, const char *host, struct dump *dump)
{
	dump->saved = alloc_zeroed(1, sizeof *dump->saved);
	struct json_object *process = json->root;
	struct json_object *schema = json_need(json, process, "schema");
	int version = json_int(json, schema);
	if (schema && version != VIEW_SCHEMA)
		json_fail(json, schema, "is %d, and this release reads only schema %d", version, VIEW_SCHEMA);
	if (json->error)
		return;
	struct decoder decoder = { json, dump, .pool.parts = dump->saved, .kept = what_to_keep(dump->options) };
	dump->sample = decoder.sample = decoder_allocate(&decoder, 1, sizeof *decoder.sample);
	decode_identity(&decoder, process, host);
	dump->directory = get_string(&decoder, process, "directory");
	decoder.sample->abort_message = get_string(&decoder, process, "abort_message");
	decoder.sample->collecting = get_flag(&decoder, process, "collecting");
	decode_hold(&decoder, process);
	decode_threads(&decoder, process);
	decode_tasks(&decoder, process);
	dump->wants = decoder.found;
	saved_parts_sort_lines(dump->saved);
	pool_free(&decoder.pool);
}
