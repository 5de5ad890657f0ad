// join.h: adds up whole profiles, such as those of workers, of intervals or of hosts. They are taken one at a time, so
// that memory grows with the distinct stacks.
#pragma once

#include "profile/profile.h"

// Keeps sums from overflowing, and exact as doubles: for all of a profile's counts together.
#define PROFILE_MAX_COUNT (UINT64_C(1) << 53)
// Keeps a length in nanoseconds within 63 bits.
#define PROFILE_MAX_SECONDS 9e9

struct join *join_create(void);
// Takes the profile, which is finished. `name` is for messages, and must outlast the join. Gives NULL, or why the
// profile does not fit the earlier ones, which is to be freed.
char *join_add(struct join *join, struct profile *profile, const char *name);
// Ends the join. Gives the finished sum, or NULL if nothing was added. A single profile comes back as it was.
//
// The sum has the highest of the rates. Its `stats.seconds` is the time that at least one profile covers, and times in
// its statistics leave out what none covers. `stats.total.ticks` adds up, also for profiles that ran side by side.
struct profile *join_finish(struct join *join);
