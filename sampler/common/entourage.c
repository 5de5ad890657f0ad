#include "common/entourage.h"

#include "common/text.h"

#include <string.h>
#include <unistd.h>

#define SHORTEST_OPTION "--ma" // of --match
#define REST_OF_OPTION "tch"
#define QUOTING " ='\"\\"

static const char *const programs[] = { "pstack-mixed", "poorman-sample" };

static const struct mf_census_entry *find_entry(const struct mf_census *census, pid_t pid)
{
	const struct mf_census_entry *entry;
	for (size_t i = 0; (entry = mf_census_entry(census, i)) && entry->pid != pid; i++)
		continue;
	return entry;
}

static bool runs_our_program_to_match(const char *line)
{
	for (size_t i = 0; i < COUNT(programs); i++) {
		const char *name = strstr(line, programs[i]);
		if (name && strstr(name, " " SHORTEST_OPTION))
			return true;
	}
	return false;
}

static bool passes_on_expression(const char *line, const char *expression)
{
	size_t length = strlen(expression);
	for (const char *at = line; (at = strstr(at, SHORTEST_OPTION));) {
		at += strlen(SHORTEST_OPTION);
		at += strspn(at, REST_OF_OPTION);
		size_t gap = strspn(at, QUOTING);
		if (gap && strncmp(at + gap, expression, length) == 0)
			return true;
	}
	return false;
}

// As the command of srun, sudo, watch or sh -c does, whether or not that process is our ancestor.
static bool holds_our_option(const struct entourage *entourage, const char *line)
{
	EACH(expression, &entourage->options->matches)
		if (runs_our_program_to_match(line) || passes_on_expression(line, *expression))
			return true;
	return false;
}

// The number of the pipe's inode, or 0 if the descriptor is no pipe. The link's text is enough, and unlike stat never
// waits for a file's server.
static unsigned long long pipe_at(pid_t pid, int fd)
{
	static const char prefix[] = "pipe:[";
	char path[sizeof "/proc/-2147483648/fd/-2147483648"];
	char target[sizeof "pipe:[18446744073709551615]"] = "";
	snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
	if (readlink(path, target, sizeof target - 1) < 0 || !text_starts_with(target, prefix))
		return 0;
	return strtoull(target + strlen(prefix), NULL, 10);
}

static bool is_reader(const struct entourage *entourage, pid_t pid)
{
	EACH(reader, &entourage->readers)
		if (*reader == pid)
			return true;
	return false;
}

static void add_readers_of(struct entourage *entourage, const struct mf_census *census, pid_t writer)
{
	unsigned long long output = pipe_at(writer, STDOUT_FILENO);
	const struct mf_census_entry *entry;
	for (size_t i = 0; output && (entry = mf_census_entry(census, i)); i++)
		if (pipe_at(entry->pid, STDIN_FILENO) == output && !is_reader(entourage, entry->pid))
			list_push(&entourage->readers, entry->pid);
}

static void find_ancestors(struct entourage *entourage, const struct mf_census *census)
{
	// Ids that were used again during the census can make a circle, which is no longer than the census.
	for (const struct mf_census_entry *entry = find_entry(census, getppid());
	     entry && mf_census_entry(census, entourage->ancestors.count); entry = find_entry(census, entry->ppid))
		list_push(&entourage->ancestors, entry);
}

struct entourage entourage_find(const struct mf_census *census, const struct shared_options *options)
{
	struct entourage entourage = { .options = options };
	find_ancestors(&entourage, census);
	add_readers_of(&entourage, census, getpid());
	// A launcher such as mpirun forwards our output to its own.
	EACH(ancestor, &entourage.ancestors)
		if (holds_our_option(&entourage, (*ancestor)->command_line))
			add_readers_of(&entourage, census, (*ancestor)->pid);
	for (size_t i = 0; i < entourage.readers.count; i++)
		add_readers_of(&entourage, census, entourage.readers.items[i]);
	return entourage;
}

bool entourage_has(const struct entourage *entourage, const struct mf_census_entry *entry)
{
	for (size_t i = 0; i < COUNT(programs); i++)
		if (strcmp(entry->name, programs[i]) == 0)
			return true;
	return entry->pid == getpid() || is_reader(entourage, entry->pid) ||
	       holds_our_option(entourage, entry->command_line);
}

bool entourage_is_like_ancestor(const struct entourage *entourage, const struct mf_census_entry *entry)
{
	EACH(ancestor, &entourage->ancestors)
		if (strcmp((*ancestor)->command_line, entry->command_line) == 0)
			return true;
	return false;
}

void entourage_free(struct entourage *entourage)
{
	list_free(&entourage->ancestors);
	list_free(&entourage->readers);
}
