#include "dumpfile/other_files.h"

#include "common/cli.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define START_SIZE 65536 // a folded stack is one long line
#define HOW_TO_SAVE "--from reads what 'pstack-mixed --json' prints"
#define PROFILE "it looks like a profile, which 'poorman-sample --from' reads"
#define PACKED "it is compressed; unpack it first, or give it to --core if it is a core"

static bool starts_with(const char *bytes, const char *start)
{
	return strncmp(bytes, start, strlen(start)) == 0;
}

// Changes `start`, which ends in a NUL.
static const char *describe_start(char *start, size_t size)
{
	static const struct {
		const char *magic, *words;
	} formats[] = {
		{ "\177ELF", "it is an ELF file, such as a core, which --core reads" },
		{ "\x28\xb5\x2f\xfd", PACKED }, // zstd
		{ "\x04\x22\x4d\x18", PACKED }, // lz4
		{ "\3757zXZ", PACKED },
	};
	if (!size)
		return "it is empty";
	for (size_t i = 0; i < COUNT(formats); i++)
		if (starts_with(start, formats[i].magic))
			return formats[i].words;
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
	// Opening a FIFO again would wait for another writer.
	int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
					  open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0)
		return HOW_TO_SAVE;
	struct stat status;
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || lseek(fd, 0, SEEK_SET) != 0) {
		close(fd);
		return HOW_TO_SAVE;
	}
	gzFile file = ALLOC_RETRY(gzdopen(fd, "rb")); // zlib passes on a file that is not compressed
	char *start = alloc_zeroed(START_SIZE + 1, 1);
	int size = gzread(file, start, START_SIZE);
	const char *words = size < 0 ? HOW_TO_SAVE : describe_start(start, (size_t)size);
	free(start);
	gzclose_r(file);
	return words;
}
