// top_source.h: feeds the live view from a recording.
#pragma once

#include "record/recording.h"
#include "top/top.h"

// The recording must outlive the live view.
struct top_source top_source_of(struct recording *recording);
