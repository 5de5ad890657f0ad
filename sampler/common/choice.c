#include "common/choice.h"

#include "common/draft.h"
#include "common/entourage.h"

#include <sys/utsname.h>
#include <unistd.h>

#define MAX_LISTED_IDS 8

// Native processes would show nothing with --python-only, but their descendants might.
static bool needs_python(const struct shared_options *options)
{
	return options->all_python || (options->flags & MF_PYTHON_ONLY && !options->subprocesses);
}

bool choice_excuses(struct choice *choice, const struct mf_error *error)
{
	if (mf_error_kind(error) != MF_DENIED || !shared_options_choose_processes(choice->options))
		return mf_error_kind(error) == MF_GONE;
	choice->denied++;
	free(choice->denial);
	choice->denial = alloc_copy(mf_error_message(error));
	return true;
}

static bool runs_python(struct choice *choice, struct mf_census *census, pid_t pid)
{
	bool found = false;
	struct mf_error *error = mf_census_runs_python(census, pid, &found);
	if (error && !choice_excuses(choice, error)) {
		if (!choice->failed)
			cli_say("cannot tell whether process %d runs Python: %s", pid, mf_error_message(error));
		choice->failed = true;
	}
	mf_error_free(error);
	return found;
}

// An ancestor's command line may match only because it hands us the expression, as a script's does. A Python program,
// though, may well run us to have itself dumped.
static bool is_chosen(struct choice *choice, struct mf_census *census, const struct entourage *entourage,
		      const struct mf_census_entry *entry)
{
	if (!matcher_accepts_line(&choice->options->matcher, entry->command_line) || entourage_has(entourage, entry))
		return false;
	if (needs_python(choice->options))
		return runs_python(choice, census, entry->pid);
	bool is_python = true;
	if (entourage_is_like_ancestor(entourage, entry))
		mf_error_free(mf_census_runs_python(census, entry->pid, &is_python));
	return is_python;
}

// A thread's id names its process too.
static bool is_named(const struct shared_options *options, pid_t pid)
{
	EACH(named, &options->pids) {
		char path[sizeof "/proc/-2147483648/task/-2147483648"];
		snprintf(path, sizeof path, "/proc/%d/task/%d", pid, *named);
		if (*named == pid || access(path, F_OK) == 0)
			return true;
	}
	return false;
}

struct choice choice_make(const struct shared_options *options)
{
	struct choice choice = { .options = options };
	if (!shared_options_choose_processes(options))
		return choice;
	struct mf_census *census;
	struct mf_error *error = mf_census_take(&census);
	if (error) {
		cli_report(error);
		choice.failed = true;
		return choice;
	}
	struct entourage entourage = entourage_find(census, options);
	const struct mf_census_entry *entry;
	for (size_t i = 0; (entry = mf_census_entry(census, i)); i++) {
		if (!is_chosen(&choice, census, &entourage, entry))
			continue;
		choice.found_any = true;
		if (!is_named(options, entry->pid))
			list_push(&choice.pids, entry->pid);
	}
	entourage_free(&entourage);
	mf_census_free(census);
	return choice;
}

void choice_require_one(const struct choice *choice, const char *option)
{
	size_t named = choice->options->pids.count;
	size_t count = named + choice->pids.count;
	if (count <= 1)
		return;
	char ids[MAX_LISTED_IDS * sizeof ", -2147483648"];
	int length = 0;
	for (size_t i = 0; i < MIN(count, MAX_LISTED_IDS); i++)
		length += snprintf(ids + length, sizeof ids - (size_t)length, "%s%d", i ? ", " : "",
				   i < named ? choice->options->pids.items[i] : choice->pids.items[i - named]);
	cli_usage_error("%s goes with one process only, but %zu were chosen: %s%s", option, count, ids,
			count > MAX_LISTED_IDS ? ", ..." : "");
}

static void report_no_match(const struct choice *choice, const char *host)
{
	const struct shared_options *options = choice->options;
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	EACH(expression, &options->matches)
		fprintf(stream, "%s '%s'", expression == options->matches.items ? " that matches" : " or", *expression);
	char *expressions = draft_end(&draft);
	cli_say("found no %sprocess%s on %s", needs_python(options) ? "Python " : "", expressions, host);
	free(expressions);
}

// These messages name the host, since they are read among those of many hosts.
static bool report(const struct choice *choice, bool has_read_any)
{
	struct utsname system = { 0 };
	uname(&system);
	if (!choice->found_any && !choice->failed)
		report_no_match(choice, system.nodename);
	if (choice->denied)
		cli_say("left out %zu process%s on %s that we may not inspect%s: %s", choice->denied,
			choice->denied == 1 ? "" : "es", system.nodename, choice->denied == 1 ? "" : "; for example",
			choice->denial);
	else if (choice->found_any && !has_read_any)
		cli_say("no process that was chosen on %s gave a stack", system.nodename);
	return choice->found_any && has_read_any && !choice->failed;
}

bool choice_finish(struct choice *choice, bool has_read_any)
{
	bool succeeded = !shared_options_choose_processes(choice->options) || report(choice, has_read_any);
	list_free(&choice->pids);
	free(choice->denial);
	return succeeded;
}
