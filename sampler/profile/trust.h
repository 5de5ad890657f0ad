// trust.h: tells when a profile would mislead, and what to try instead.
#pragma once

#include "profile/profile.h"

// Fills in a finished profile's warnings. A profile without stacks is judged by its statistics alone.
void trust_review(struct profile *profile);
// Whether the warning says no more than that the mode leaves waits out.
bool trust_misses_only_waits(const char *warning);
