#include "dumpfile/losses.h"

#include "common/cli.h"
#include "common/draft.h"

#include <stdlib.h>
#include <string.h>

#define MAX_REPORTS 20	  // of one file
#define IDENTITY_SIZE 512 // more than the members before "command" take

// The value of a member, without quotes, to be freed. NULL if it is missing or may be cut.
static char *find_value(const char *identity, const char *key)
{
	const char *value = strstr(identity, key);
	if (!value)
		return NULL;
	value += strlen(key);
	value += strspn(value, " ");
	bool is_text = *value == '"';
	value += is_text;
	size_t size = is_text ? strcspn(value, "\"") : strspn(value, "0123456789");
	return size && value[size] == (is_text ? '"' : ',') ? alloc_format("%.*s", (int)size, value) : NULL;
}

static char *describe(const struct object *dump)
{
	char identity[IDENTITY_SIZE];
	snprintf(identity, sizeof identity, "%.*s", (int)MIN(dump->size, sizeof identity - 1), dump->text);
	char *rest = strstr(identity, "\"command\"");
	if (rest)
		*rest = '\0';
	char *rank = find_value(identity, "\"rank\":");
	char *pid = find_value(identity, "\"pid\":");
	char *own_host = find_value(identity, "\"host\":");
	const char *host = own_host ? own_host : dump->host;
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	fputs(pid || rank ? "the dump of" : "a dump", stream);
	if (rank)
		fprintf(stream, " rank %s", rank);
	if (pid)
		fprintf(stream, rank ? " (process %s)" : " process %s", pid);
	if (host)
		fprintf(stream, pid || rank ? " on %s" : " from %s", host);
	char *text = draft_end(&draft);
	free(rank);
	free(pid);
	free(own_host);
	return text;
}

void losses_report(struct losses *losses, const struct object *dump, const char *fault)
{
	losses->endless_count++;
	if (++losses->count > MAX_REPORTS)
		return;
	char *name = describe(dump);
	cli_say("%s:%zu: %s %s, and is left out", losses->file, dump->line, name, fault);
	free(name);
}

void losses_report_lone_end(struct losses *losses, size_t line, const char *host)
{
	losses->is_mixed = true;
	if (host || !losses->endless_count)
		losses_report(losses, &(struct object){ "", .line = line, .host = (char *)host }, "lacks its start");
	losses->endless_count--;
}

void losses_finish(const struct losses *losses)
{
	if (losses->count > MAX_REPORTS)
		cli_say("%s: %zu more dumps are left out", losses->file, losses->count - MAX_REPORTS);
	if (losses->is_mixed)
		cli_say("%s: if a launcher has cut these long lines, take the dumps again with MIXEDFRAMES_PIECES=1 in "
			"the environment of its tasks",
			losses->file);
}
