// workers.h: adds up the processes that do or await work, apart from those that are idle.
#pragma once

#include "analysis/findings.h"

struct workers {
	size_t count, idle_processes;
	bool are_alike; // they have one command line
	double length;	// see findings_length
	struct process_load sum;
	double most_holding_gil; // the greatest share in one process
};

struct workers workers_count(const struct findings *findings);
