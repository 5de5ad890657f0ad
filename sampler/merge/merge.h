// merge.h: pstack-mixed --merge, one view of many processes' dumps.
#pragma once

#include "dump/dump.h"

struct merge *merge_create(const struct options *options);
// Keeps no reference to the dump.
void merge_add(struct merge *merge, struct dump *dump);
// For a cycle across processes that the dumps do not have yet. `host` may be NULL.
void merge_add_cycle(struct merge *merge, const char *host, const struct mf_probable_deadlock *cycle);
// Call it once. Prints nothing if no dump was added.
void merge_print(FILE *stream, struct merge *merge);
void merge_free(struct merge *merge);
