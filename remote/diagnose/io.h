// io.h: waits for descriptors, for files and their locks, and for child processes.
#pragma once

#include "diagnose/descriptors.h"
#include "diagnose/finding.h"

// Fills in the `wait` of each finding that has such a wait.
void mf_describe_io(struct mf_program *program, struct mf_findings *findings, struct mf_descriptors *descriptors,
		    struct mf_pool *texts);
