// contents.h: the values and tasks of a dump.
//
// Values and tasks are read twice. The first reading, before the hold, only learns which pages are needed, so that the
// second reading gets nearly all those pages in a few system calls.
#pragma once

#include "diagnose/finding.h"
#include "diagnose/task_links.h"

struct mf_stored_task {
	struct mf_task_stack result;
	size_t first; // the task's first index in `task_sites` and `task_locals`
};

// Set `program`, `wants` and the inspection's `choice`, and zero the rest.
struct mf_contents {
	struct mf_inspection inspection; // first, so that its `add_task` can find the rest
	struct mf_program *program;
	struct mf_runtime *python; // that is being read
	unsigned wants;		   // enum mf_want
	bool has_searched, is_cut_short;
	struct mf_map restless; // by tid: the threads that the next hold must stop
	struct mf_snapshot memory;
	struct mf_forecast forecast;
	struct mf_pool texts;
	struct mf_python_stack running;
	struct mf_map locals_by_identity;
	MF_VEC(struct mf_stored_task) tasks;
	MF_VEC(const struct mf_task_stack *) task_pointers;
	struct mf_task_links task_links;
	MF_VEC(mf_site) task_sites;
	MF_VEC(const struct mf_variable *) task_locals, thread_locals;
};

void mf_contents_rehearse(struct mf_contents *contents);
void mf_contents_read(struct mf_contents *contents);
// Adds the values and tasks to the findings' results and to the sample. False if they are not all of the same moment as
// the stacks. The threads to blame then become `restless`.
bool mf_contents_attach(struct mf_contents *contents, struct mf_findings *findings, bool is_final,
			struct mf_sample *sample);
void mf_contents_free(struct mf_contents *contents);
