#include "dumpfile/other_files.h"

#include "common/cli.h"
#include "common/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define MAGIC_SIZE 8
#define START_SIZE 65536 // a folded stack is one long line
#define HOW_TO_SAVE "--from reads what 'pstack-mixed --json' prints without --merge"
#define PROFILE "it looks like a profile, which 'poorman-sample --from' reads"
#define PACKED "it is compressed, and not by gzip; unpack it first, or give it to --core if it is a core"

// The file's first bytes and a NUL, to be freed. NULL for the standard input or a pipe, which can be read only once.
static char *read_start(const char *path, unsigned most, size_t *size)
{
	struct stat status;
	if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	gzFile file = gzopen(path, "rb"); // zlib passes on a file that is not compressed
	if (!file)
		return NULL;
	char *start = alloc_zeroed(most + 1, 1);
	int got = gzread(file, start, most);
	gzclose_r(file);
	if (got < 0) {
		free(start);
		return NULL;
	}
	*size = (size_t)got;
	return start;
}

const char *other_files_rule_out(const char *path)
{
	static const struct {
		const char *magic, *words;
	} formats[] = {
		{ "\177ELF", "it is an ELF file, such as a core, which --core reads" },
		{ "\x28\xb5\x2f\xfd", PACKED }, // zstd
		{ "\x04\x22\x4d\x18", PACKED }, // lz4
		{ "\3757zXZ", PACKED },
	};
	size_t size;
	char *start = read_start(path, MAGIC_SIZE, &size);
	const char *words = NULL;
	for (size_t i = 0; start && i < COUNT(formats); i++)
		if (text_starts_with(start, formats[i].magic))
			words = formats[i].words;
	free(start);
	return words;
}

// Changes `start`.
static const char *describe_start(char *start, size_t size)
{
	if (!size)
		return "it is empty";
	// A pprof file starts with the tag of its first field, which is the byte of a newline, and has NULs.
	if (start[0] == '\n' && strlen(start) < size)
		return PROFILE;
	start[strcspn(start, "\n")] = '\0';
	if (fnmatch("Process [0-9]*: *", start, 0) == 0)
		return "it looks like a dump or a report in text, and " HOW_TO_SAVE;
	const char *count = strrchr(start, ' ');
	if (strchr(start, ';') && count && count[1] && !count[1 + strspn(count + 1, "0123456789")])
		return PROFILE;
	return HOW_TO_SAVE;
}

const char *other_files_describe(const char *path)
{
	size_t size;
	char *start = read_start(path, START_SIZE, &size);
	const char *words = start ? describe_start(start, size) : HOW_TO_SAVE;
	free(start);
	return words;
}
