// trust.h: tells when a profile would mislead, and what to try instead.
#pragma once

#include "profile/profile.h"

// Fills in the warnings. Without named stacks, it judges by the statistics alone.
void trust_review(struct profile *profile);
