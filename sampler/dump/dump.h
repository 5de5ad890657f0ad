// dump.h: a process as it was at one instant, with all that the views need to show it later.
#pragma once

#include "dump/options.h"
#include "dump/sources.h"

struct dump {
	const struct options *options;
	struct mf_process *process;
	unsigned wants;			// may be more than is shown
	const struct mf_sample *sample; // NULL until one is taken
	LIST(char *) names;		// of its threads; NULL where there is none
	const char *directory;		// NULL if not known
	struct sources sources;
};

struct mf_error *dump_read(struct dump *dump);
// Replaces it with a new one of the same process, and leaves it as it is if that fails.
struct mf_error *dump_renew(struct dump *dump);
// Closes the process too.
void dump_free(struct dump *dump);
// The place of one of its threads among them.
size_t dump_index_of(const struct dump *dump, const struct mf_thread *thread);
// Without its indentation; NULL if it cannot be read.
const char *dump_source_line(struct dump *dump, const struct mf_frame *frame);
