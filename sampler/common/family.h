// family.h: finds the descendants of a process, as the descendants appear.
#pragma once

#include "common/list.h"

struct family_member {
	pid_t pid;
	int directory; // /proc/PID, which tells the member from a later process with the same id
};

struct family_absentee {
	pid_t pid;
	double since;
};

struct family {
	LIST(struct family_member) members;
	LIST(struct family_absentee) absentees; // ids that were given out, but were not in /proc yet
	int loadavg;				// /proc/loadavg, or -1 if the file does not tell the latest id
	pid_t last_pid;
	double scanned_at;
	LIST(pid_t) news;
	bool has_newborns; // the last update found some, or signs of some that had come and gone
	unsigned long reaped_faults;
	double reaped_read_at;
	bool lacked_descriptors; // so descendants may have been missed, and the user has been told
};

void family_init(struct family *family, pid_t ancestor);
void family_add_ancestor(struct family *family, pid_t ancestor);
// Leaves in `news` the descendants that are new since the last update, parents first. Our own process is left out.
void family_update(struct family *family);
void family_free(struct family *family);
