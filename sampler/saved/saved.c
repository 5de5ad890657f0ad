#include "saved/saved.h"

#include "formats/formats.h"
#include "saved/contents.h"
#include "saved/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

// Names a file that could not be read, if it is of a kind that is easily mistaken for a profile.
static const char *recognise(const char *bytes)
{
	enum { START_SIZE = 100 };
	static const struct {
		const char *pattern, *kind;
	} kinds[] = {
		{ "\177ELF*", "an ELF file" }, { "{*speedscope*", "a speedscope file" },      { "{[\"\n]*", "JSON" },
		{ "\\[[{\n]*", "JSON" },       { "<!doctype html*", "a web page" },	      { "<svg*", "a picture" },
		{ "<\\?xml*", "a picture" },   { "Process [0-9]*: *", "a report or a dump" },
	};
	char start[START_SIZE + 1] = "";
	memcpy(start, bytes, strnlen(bytes, START_SIZE));
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (fnmatch(kinds[i].pattern, start, FNM_CASEFOLD) == 0)
			return kinds[i].kind;
	return NULL;
}

// A recording with no samples leaves an empty folded file, which only its name can tell from a failure.
static bool is_named_as_folded(const char *name)
{
	const char *ending = strrchr(name, '.');
	for (const char *const *suffix = format_by_name("folded")->suffixes; ending && *suffix; suffix++)
		if (strcasecmp(ending, *suffix) == 0)
			return true;
	return false;
}

static char *parse(struct contents *contents, const char *name, struct profile **ret)
{
	if (!contents->size && !is_named_as_folded(name))
		return alloc_copy("it is empty");
	const char *kind = recognise(contents->bytes);
	struct reading reading = reading_start(name, contents->size);
	// Every pprof file has a NUL, as the length of its first string.
	if (strlen(contents->bytes) < contents->size)
		read_pprof(&reading, (const unsigned char *)contents->bytes, contents->size);
	else
		read_folded(&reading, contents->bytes);
	char *error = reading_end(&reading, ret);
	if (!error || !kind)
		return error;
	free(error);
	return alloc_format("it is %s, and only pprof and folded files can be read", kind);
}

char *saved_read(int fd, const char *name, struct profile **ret)
{
	struct contents contents;
	char *error = contents_read(fd, &contents);
	error = error ? error : parse(&contents, name, ret);
	free(contents.bytes);
	return error;
}

static bool add_file(struct join *join, const char *path)
{
	bool is_stdin = strcmp(path, "-") == 0;
	const char *name = is_stdin ? "standard input" : path;
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct profile *profile = NULL;
	char *error = fd < 0 ? alloc_copy(strerror(errno)) : saved_read(fd, name, &profile);
	if (error)
		cli_say("cannot read %s: %s", name, error);
	else if ((error = join_add(join, profile, name)))
		cli_say("%s", error);
	bool added = !error;
	free(error);
	return added;
}

struct profile *saved_load(const char *const *paths, size_t count)
{
	struct join *join = join_create();
	size_t added = 0;
	while (added < count && add_file(join, paths[added]))
		added++;
	struct profile *profile = join_finish(join);
	if (added < count || !profile) {
		profile_destroy(profile);
		return NULL;
	}
	profile->has_process_roots |= profile->processes.count > 1;
	return profile;
}
