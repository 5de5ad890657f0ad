// results.h: writes the profile and the statistics of a recording. A function that fails prints a message.
#pragma once

#include "record/outputs.h"
#include "record/recording.h"

struct results {
	struct outputs outputs;
	struct output stats_output;
	struct profile *profile; // between results_prepare and results_write
	int spare; // a descriptor that is given up for the outputs, in case the recording uses up the rest
};

// Checks the outputs, before anything is sampled. Call results_free whatever the result.
bool results_check(struct results *results, const struct options *options);
// Writes the files of one interval of --rotate.
bool results_write_interval(struct results *results, struct recording *recording);
// Does the slow work after the last tick: names the frames, and writes the last files of --rotate.
bool results_prepare(struct results *results, struct recording *recording);
// Writes the rest, and prints the warnings. Only a blocked pipe can delay the writing.
bool results_write(struct results *results, struct recording *recording);
void results_free(struct results *results);
