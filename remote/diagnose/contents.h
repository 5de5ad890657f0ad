// contents.h: the values and tasks of a dump.
//
// They are read twice. The first reading, with nothing held, only learns which pages are needed, so that the second
// gets nearly all of them in a few system calls.
#pragma once

#include "diagnose/finding.h"

struct mf_stored_task {
	struct mf_task_stack view;
	size_t first; // among the sites and the locals
};

// A zeroed one is valid.
struct mf_contents {
	struct mf_inspection inspection; // first, so that its function can find the rest
	struct mf_process *process;
	bool has_searched, is_cut_short, out_of_memory;
	uint64_t deadline;
	struct mf_snapshot memory;
	struct mf_forecast forecast;
	struct mf_pool texts;
	struct mf_python_stack running;
	struct mf_map locals_by_identity;
	MF_VEC(struct mf_stored_task) tasks;
	MF_VEC(const struct mf_task_stack *) task_pointers;
	MF_VEC(mf_site) task_sites;
	MF_VEC(const struct mf_variable *) task_locals, thread_locals;
};

void mf_contents_rehearse(struct mf_contents *contents, struct mf_process *process);
void mf_contents_read(struct mf_contents *contents);
// Adds them to the findings' views and to the sample. False if they are not all of the instant of the stacks; unless
// this `is_final`, the threads to blame are then marked to be held.
bool mf_contents_attach(struct mf_contents *contents, struct mf_findings *findings, bool is_final);
void mf_contents_free(struct mf_contents *contents);
