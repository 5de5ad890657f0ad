// naming.h: makes a whole profile from a recording's counts, by naming their sites. The profile keeps no reference to
// the recording. The caller destroys the profile.
#pragma once

#include "record/recording.h"

// Has the library name every counted site: the slow part of making a profile. The library remembers the names.
void naming_name_sites(struct recording *recording);
// The profile of the current interval. Names the sites that have no name yet.
struct profile *naming_make_profile(struct recording *recording);
// For the live view: a profile of the stacks that were counted since the last call, without timelines or warnings.
struct profile *naming_take_unshown(struct recording *recording);
// A profile without stacks: the processes, statistics and warnings of the whole recording.
struct profile *naming_make_overview(struct recording *recording);
