#include "dump/value_options.h"

#include <ctype.h>
#include <string.h>

// Each of them is compared with each variable, while the process is held.
#define MAX_NAMES 64

static bool is_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (isascii(*at) && !isalnum((unsigned char)*at) && *at != '_' &&
		    (*at != '.' || !at[1] || at[1] == '.'))
			return false;
	return *name && *name != '.' && !isdigit((unsigned char)*name);
}

static void add_name(struct value_options *options, char *name)
{
	EACH(known, &options->names) {
		if (strcmp(*known, name) == 0) {
			free(name);
			return;
		}
	}
	list_push(&options->names, name);
}

void value_options_add_names(struct value_options *options, const char *text)
{
	options->names.count -= options->names.count > 0; // the NULL
	for (const char *at = text, *end = text; at == text || *end; at = end + 1) {
		end = strchrnul(at, ',');
		char *name = alloc_format("%.*s", (int)(end - at), at);
		if (!is_name(name))
			cli_usage_error("--locals takes names, as in --locals=step,self.rank, and '%s' is none", name);
		add_name(options, name);
		if (options->names.count > MAX_NAMES)
			cli_usage_error("--locals takes at most %d names", MAX_NAMES);
	}
	list_push(&options->names, NULL);
	free(options->sightings);
	options->sightings = alloc_zeroed(options->names.count, sizeof *options->sightings);
}

void value_options_set_max_string(struct value_options *options, const char *text)
{
	char *end;
	options->max_string = strtoul(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || options->max_string < 1 || options->max_string > MF_MAX_STRING)
		cli_usage_error("--max-string takes a number of characters from 1 to %d, not '%s'", MF_MAX_STRING,
				text);
}

void value_options_tell(const struct value_options *options, struct mf_process *process)
{
	// A stump of a string may not show that it holds a secret, so such a string is cut only after redaction.
	bool cuts_later = options->redacts && options->max_string < MF_DEFAULT_INNER_STRING;
	mf_process_want_values(process, options->names.items, cuts_later ? 0 : options->max_string);
}

void value_options_free(struct value_options *options)
{
	EACH(name, &options->names)
		free((char *)*name);
	list_free(&options->names);
	free(options->sightings);
}
