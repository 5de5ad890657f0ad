// family.h: finds the descendants of a process, as they appear.
#pragma once

#include "common/list.h"

struct family_member {
	pid_t pid;
	int directory; // /proc/PID, which tells it from a later process with the same id
};

struct family_absentee {
	pid_t pid;
	double since;
};

struct family {
	LIST(struct family_member) members;
	LIST(struct family_absentee) absentees; // ids that were given out, but were not in /proc yet
	int loadavg;				// /proc/loadavg, or -1 if it does not tell the last id
	pid_t last_pid;
	double scanned_at;
	LIST(pid_t) news;
};

void family_init(struct family *family, pid_t ancestor);
// Leaves in `news` the descendants that were not given before, parents first. Never this program.
void family_update(struct family *family);
void family_free(struct family *family);
