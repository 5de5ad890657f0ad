#include "dumpfile/records.h"

#include "common/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool records_read(const char *path, bool (*take)(void *arg, const struct record *record), void *arg)
{
	bool is_stdin = strcmp(path, "-") == 0;
	FILE *stream = is_stdin ? stdin : fopen(path, "re");
	struct record record = { .file = is_stdin ? "standard input" : path };
	char *line = NULL;
	size_t capacity = 0;
	while (stream && getline(&line, &capacity, stream) > 0) {
		record.line++;
		record.text = strstr(line, "{\"schema\":");
		record.size = record.text ? strlen(record.text) : 0;
		if (record.text && !take(arg, &record))
			cli_say("%s:%zu: a dump is cut short or garbled", record.file, record.line);
	}
	bool is_read = stream && !ferror(stream);
	if (!is_read)
		cli_say("cannot read %s: %s", record.file, strerror(errno));
	free(line);
	if (stream && !is_stdin)
		fclose(stream);
	return is_read;
}
