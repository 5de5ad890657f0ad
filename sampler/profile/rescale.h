// rescale.h: counts a profile's samples again in the ticks of a higher rate, so that they keep their seconds.
#pragma once

#include "profile/profile.h"

// Changes the rate, the stacks, the threads and the processes. It leaves the statistics to stats_join.
void rescale(struct profile *profile, double rate);
// All counts of any kind together, as a bound for every sum that can be made of them.
double rescale_sum_of_counts(const struct profile *profile);
