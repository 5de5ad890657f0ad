// round.h: the start and the end of a round, which is one dump or one sample.
#pragma once

#include "process/process.h"

// For a live process, with no thread held: catches up with exec, new code and new threads.
struct mf_error *mf_round_begin(struct mf_process *process, enum mf_purpose purpose);
// Catches up with the threads alone.
struct mf_error *mf_round_update_threads(struct mf_process *process);
// Gathers those of the threads that were reported or dropped in this round into its sample. False if the program ended
// or was replaced during the round, which drops them all.
bool mf_round_end(struct mf_process *process, struct mf_listed_thread *const *threads, size_t count);
// The same for a sample of the harvester's stacks.
void mf_round_end_harvest(struct mf_process *process);
// As mf_process_end_call, and gives out the round's sample unless there is an error.
struct mf_error *mf_round_deliver(struct mf_process *process, uint64_t failures_before, struct mf_error *error,
				  const struct mf_sample **ret);
