// merge.h: pstack-mixed --merge, one view of many processes' dumps.
#pragma once

#include "dump/dump.h"

struct merge *merge_create(const struct options *options);
// Keeps no reference to the dump.
void merge_add(struct merge *merge, struct dump *dump);
// For a cycle across processes that the added dumps do not have. Those dumps are all of this machine.
void merge_add_cycle(struct merge *merge, const struct mf_probable_deadlock *cycle);
// Call it once. Prints nothing if no dump was added.
void merge_print(FILE *stream, struct merge *merge);
void merge_free(struct merge *merge);
