#include "record/rotation.h"

#include "common/cli.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *expand(const char *pattern, time_t time)
{
	char path[PATH_MAX];
	struct tm local;
	localtime_r(&time, &local);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	size_t length = strftime(path, sizeof path, pattern, &local);
#pragma GCC diagnostic pop
	return alloc_format("%.*s", (int)length, path);
}

bool rotation_pattern_varies(const char *pattern, double seconds)
{
	enum { INTERVALS_TRIED = 3 };
	time_t start = time(NULL);
	bool varies = true;
	for (int i = 0; i < INTERVALS_TRIED; i++) {
		char *path = expand(pattern, start + (time_t)floor(i * seconds));
		char *next = expand(pattern, start + (time_t)floor((i + 1) * seconds));
		varies &= strcmp(path, next) != 0;
		free(path);
		free(next);
	}
	return varies;
}

// Errors are ignored, since opening the file reports them.
static void make_directories(char *path)
{
	for (char *slash = path; (slash = strchr(slash + (*slash != '\0'), '/'));) {
		*slash = '\0';
		mkdir(path, ACCESSPERMS);
		*slash = '/';
	}
}

// ".pb.gz" is an ending, but the ".00" of a time is not.
static const char *find_ending(const char *name)
{
	const char *ending = name + strlen(name);
	for (const char *at = ending; --at > name && (*at == '.' || isalpha((unsigned char)*at));)
		ending = *at == '.' ? at : ending;
	return ending;
}

// Names repeat when the clocks go back, or when the pattern has no date.
char *rotation_path(const char *pattern, time_t start)
{
	char *wanted = expand(pattern, start);
	make_directories(wanted);
	const char *name = basename(wanted);
	const char *suffix = find_ending(name);
	char *path = alloc_copy(wanted);
	struct stat status;
	for (unsigned number = 2; *name && lstat(path, &status) == 0; number++) {
		free(path);
		path = alloc_format("%.*s-%u%s", (int)(suffix - wanted), wanted, number, suffix);
	}
	free(wanted);
	return path;
}
