// common_pages.h: threads that wait in the same code need many of the same pages: the interpreter's state, and the
// code objects. A dump reads each thread about once, so it forecasts those from the threads before.
#pragma once

#include "target/snapshot.h"

// A zeroed one is valid.
struct mf_common_pages {
	struct mf_forecast last;   // what the last thread used
	struct mf_forecast common; // and the one before it too
};

// From a thread's forecast, just after its instant was interpreted.
void mf_common_pages_learn(struct mf_common_pages *pages, const struct mf_forecast *forecast);
void mf_common_pages_add_to(const struct mf_common_pages *pages, struct mf_forecast *forecast);
void mf_common_pages_free(struct mf_common_pages *pages);
