// naming.h: makes a finished profile from a recording's counts, by naming their sites. The counts are left unchanged,
// and the profile keeps no reference to the recording. The caller destroys the profile.
#pragma once

#include "record/recording.h"

// The profile of the current interval. Naming can be slow, since it reads debug information.
struct profile *naming_make_profile(struct recording *recording);
// A profile without stacks: the processes, statistics and warnings of the whole recording.
struct profile *naming_make_overview(struct recording *recording);
