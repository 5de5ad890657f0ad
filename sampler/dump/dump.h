// dump.h: a process at one instant, with all that the views need to show the process later.
#pragma once

#include "dump/options.h"
#include "dump/saved_parts.h"
#include "dump/sources.h"

enum { DUMP_NO_RANK = -1 };

// Which process a dump is of, and when it was taken. What is not known is NULL or 0.
struct identity {
	pid_t pid, ppid;
	const char *host;
	uint64_t start_ticks;	    // since the host booted; tells the process from another with the same id
	int rank, world_size;	    // the rank is DUMP_NO_RANK if the process has none
	double time;		    // in seconds since 1970
	const char *const *command; // ends in NULL
	LIST(const struct mf_runtime_info *) runtimes;
};

struct dump {
	const struct options *options;
	struct mf_process *process; // NULL for a saved dump
	struct identity identity;
	unsigned wants;			// enum mf_want; may be more than the options ask to show
	const struct mf_sample *sample; // NULL until dump_read succeeds
	LIST(char *) names;		// of the sample's threads; NULL for a thread without a name
	const char *directory;		// the process's working directory; NULL if not known
	struct sources sources;
	struct saved_parts *saved; // NULL unless it was read from a file
	struct {
		struct mf_editor *editor;
		LIST(void *) blocks;
	} edits; // what dump_edit has made
};

bool identity_runs_python(const struct identity *identity);

struct mf_error *dump_read(struct dump *dump);
// Replaces the dump with a new dump of the same process. A failure leaves the old dump unchanged.
struct mf_error *dump_renew(struct dump *dump);
// Closes the process too.
void dump_free(struct dump *dump);
// The innermost frame at a site of the dump's stacks.
const struct mf_frame *dump_frame(const struct dump *dump, mf_site site);
// The thread's index among the sample's threads.
size_t dump_index_of(const struct dump *dump, const struct mf_thread *thread);
// Whether the thread is in a deadlock, or in a probable one.
bool dump_is_stuck(const struct dump *dump, const struct mf_thread *thread);
// The index of a probable deadlock's member; the count of threads if the member is not among them.
size_t dump_index_of_member(const struct dump *dump, const struct mf_cycle_member *member);
// The frame's source line without indentation; NULL if the line cannot be read, or was not saved.
const char *dump_source_line(struct dump *dump, const struct mf_frame *frame);

// Applies --locals=NAME, --max-string and --redact. Call it once, after a dump is read and before any view sees it, as
// dump_read does. It changes the threads, tasks and waits in place, to point to texts and lists that dump_free frees.
// Equal lists keep equal addresses.
void dump_edit(struct dump *dump);
// A line of source as it may be shown, valid as long as the dump and `line`. NULL for NULL.
const char *dump_edit_source(struct dump *dump, const char *line);
// For a cycle across processes, which is of no one dump. Its texts are valid until the result is freed.
struct mf_editor *dump_edit_cycle(const struct options *options, const struct mf_probable_deadlock *cycle);
void dump_free_edits(struct dump *dump);
// After the last dump: a notice for each name of --locals that no dump had.
void dump_report_missing_names(const struct options *options);
