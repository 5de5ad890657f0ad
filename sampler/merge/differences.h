// differences.h: remarks on what differs among a group's members without splitting the group.
#pragma once

#include "merge/groups.h"
#include "merge/remarks.h"

enum movement {
	MOVEMENT_UNKNOWN, // there is one dump only
	MOVEMENT_MOVED,
	MOVEMENT_SAME_PLACE,
	MOVEMENT_NOT_RUN,
};

// Since the first dump of the same process. It has moved if it is at other places, or a value has changed.
enum movement differences_movement(const struct member *member);

void differences_in_values(struct remarks *remarks, const struct merged_group *group, bool shows_equal_values);
void differences_in_time(struct remarks *remarks, const struct merged_group *group);
// Workers, native libraries' threads, and where in a spin loop a thread was caught.
void differences_in_detail(struct remarks *remarks, const struct merged_group *group);
