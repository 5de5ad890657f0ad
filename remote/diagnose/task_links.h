// task_links.h: who awaits whom, among the tasks of a dump.
#pragma once

#include "runtime/runtime.h"

struct mf_noted_awaiter {
	uint64_t awaited;
	struct mf_awaiter awaiter;
	struct mf_task_link up, down; // from the awaited task, and to it; zeroed unless both tasks were found
};

// A zeroed one is empty.
struct mf_task_links {
	MF_VEC(struct mf_noted_awaiter) noted;
	struct mf_map tasks; // by address
	MF_VEC(const struct mf_task_link *) pointers;
};

// First, for each task as it is found.
void mf_task_links_note(struct mf_task_links *links, const struct mf_found_task *task);
// Then, for each task once it has its final place.
void mf_task_links_offer(struct mf_task_links *links, struct mf_task_stack *task);
// Last: fills in those tasks' links, which are valid until the next of the following two.
void mf_task_links_tie(struct mf_task_links *links);
void mf_task_links_forget(struct mf_task_links *links);
void mf_task_links_free(struct mf_task_links *links);
