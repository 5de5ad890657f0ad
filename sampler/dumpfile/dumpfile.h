// dumpfile.h: --from. Reads the JSON that pstack-mixed wrote back into dumps.
#pragma once

#include "dump/dump.h"

// The `kind` of a wait whose `name` this release does not know. It is beyond every table of kinds.
#define DUMPFILE_UNKNOWN_WAIT ((enum mf_wait_kind)INT_MAX)

// Calls `take` for each dump in the files of --from, in their order, as soon as it is read. `take` owns the dump's
// contents: it ends with dump_free, or copies the struct to keep it. Each dump owns all its data, and its `wants` say
// what was saved. --match, --all-python, --thread, --python-only and --raw-names are applied here, and --hide by
// stack_of. Variables are kept only if the options can show them.
// Returns false, after messages, if a file or a dump could not be read, or if no dump was left to take.
bool dumpfile_read_all(const struct options *options, void (*take)(void *arg, struct dump *dump), void *arg);
