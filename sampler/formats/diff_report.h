// diff_report.h: the functions that grew or shrank between two profiles.
#pragma once

#include "profile/profile.h"

// The profile has a `comparison`.
void write_diff_report(FILE *stream, const struct profile *profile);
