#include "dumpfile/dumpfile.h"

#include "dumpfile/decoder.h"
#include "dumpfile/other_files.h"
#include "dumpfile/records.h"

#include <string.h>

struct reading {
	const struct options *options;
	void (*take)(void *arg, struct dump *dump);
	void *arg;
	struct json json;
	size_t met;		     // dumps in the current file, sound or not
	size_t sound, chosen, taken; // chosen by --match and --all-python; taken after --thread too
	size_t without_tasks;	     // of those taken
	bool has_locals, has_source; // any of those taken
	bool told_of_unknown_key, failed;
};

// A job's own output may have JSON lines too.
static bool is_dump(const struct json *json)
{
	struct json_object *schema = json_get(json->root, "schema");
	return json_object_is_type(schema, json_type_int) ||
	       (json_get(json->root, "threads") && (schema || json_get(json->root, "runtimes")));
}

static void tell_of_unknown_key(struct reading *reading, const struct record *record)
{
	char *path = reading->told_of_unknown_key ? NULL : json_first_unread(&reading->json);
	if (!path)
		return;
	cli_say("%s:%zu: keys that this release does not know are left out; the first is %s", record->file,
		record->line, path);
	free(path);
	reading->told_of_unknown_key = true;
}

static bool is_chosen(const struct shared_options *options, const struct identity *identity)
{
	return matcher_accepts(&options->matcher, identity->command) &&
	       (!options->all_python || identity_runs_python(identity));
}

static void pass_on(struct reading *reading, struct dump *dump)
{
	reading->taken++;
	reading->has_locals |= (dump->wants & MF_WANT_LOCALS) != 0;
	reading->without_tasks += !(dump->wants & MF_WANT_TASKS);
	reading->has_source |= dump->saved->lines.count > 0;
	dump_edit(dump);
	reading->take(reading->arg, dump);
}

static bool take_record(void *arg, const struct record *record)
{
	struct reading *reading = arg;
	struct json *json = &reading->json;
	bool is_json = json_parse(json, record->text, record->size);
	if (is_json && !json->error && !is_dump(json))
		return true;
	reading->met++;
	if (!is_json)
		return false;
	struct dump dump = { .options = reading->options };
	if (!json->error)
		decode_dump(json, record->host, &dump);
	if (json->error) {
		cli_say("%s:%zu: cannot read this dump: %s", record->file, record->line, json->error);
		reading->failed = true;
		dump_free(&dump);
		return true;
	}
	reading->sound++;
	if (reading->options->json)
		tell_of_unknown_key(reading, record);
	bool is_wanted = is_chosen(&reading->options->shared, &dump.identity);
	reading->chosen += is_wanted;
	if (is_wanted && dump.sample->thread_count)
		pass_on(reading, &dump);
	else
		dump_free(&dump);
	return true;
}

static void read_file(struct reading *reading, const char *path)
{
	reading->met = 0;
	const char *other_kind = other_files_rule_out(path);
	bool is_read = other_kind || records_read(path, take_record, reading);
	if (is_read && !reading->met)
		cli_say("%s has no dump: %s", strcmp(path, "-") == 0 ? "standard input" : path,
			other_kind ? other_kind : other_files_describe(path));
	reading->failed |= !is_read || !reading->met;
}

// A dump without variables or source lines may have been saved with the option, from a process that had none to show.
static void tell_of_lacks(const struct reading *reading)
{
	const struct options *options = reading->options;
	if (options->wants & MF_WANT_LOCALS && !reading->has_locals)
		cli_say("no dump has variables: --locals was not given when saving, or found none");
	if (options->wants & MF_WANT_TASKS && reading->without_tasks)
		cli_say("%zu of %zu dump%s saved without --tasks", reading->without_tasks, reading->taken,
			reading->taken == 1	    ? " was" :
			reading->without_tasks == 1 ? "s was" :
						      "s were");
	if (options->source && !reading->has_source)
		cli_say("no dump has source lines: --source was not given when saving, or found none");
}

bool dumpfile_read_all(const struct options *options, void (*take)(void *arg, struct dump *dump), void *arg)
{
	struct reading reading = { .options = options, .take = take, .arg = arg };
	EACH(path, &options->shared.sources)
		read_file(&reading, *path);
	json_free(&reading.json);
	if (reading.sound && !reading.chosen)
		cli_say("no dump is of a %sprocess%s", options->shared.all_python ? "Python " : "",
			options->shared.matches.count ? " whose command line matches" : "");
	if (reading.chosen && !reading.taken)
		cli_say("no dump has a thread %d", options->tid);
	if (reading.taken)
		tell_of_lacks(&reading);
	return reading.taken && !reading.failed;
}
