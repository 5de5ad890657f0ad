// compare.h: two profiles as one, whose stacks have a count from each.
#pragma once

#include "analysis/verdict.h"
#include "profile/profile.h"

// A change counts if it is this many standard deviations of the sampling noise, this share of the larger profile's busy
// time, and this share of the function's own larger figure.
#define COMPARE_MIN_DEVIATIONS 3.0
#define COMPARE_MIN_SHARE_OF_WHOLE 0.01
#define COMPARE_MIN_SHARE_OF_PART 0.1

// Both profiles are finished, and have no roots. The result has the heading of `now`, a `comparison`, one thread, and
// no lines. Functions are the same if their names and the names of their files are, whatever the directory or build.
struct profile *profile_compare(const struct profile *base, const struct profile *now);
// For one of the compared profile's stacks, or of its survey's. `origins` are of its functions.
struct verdict compare_verdict(const struct profile_stack *stack, const struct origins *origins);
enum compared_kind compare_kind(const struct profile_stack *stack, bool is_surveyed);
// Whether a function's or a path's change from one count to the other is beyond noise.
bool compare_is_significant(const struct comparison *comparison, enum compared_kind kind, uint64_t base_count,
			    uint64_t count);
