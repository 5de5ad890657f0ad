// groups.h: sorts processes into groups of those that are at the same places.
#pragma once

#include "merge/members.h"

// Why a group differs from the largest, the likeliest to be a fault first.
enum oddity {
	ODD_DEADLOCKED,
	ODD_HALTED, // stopped, frozen, crashed or in state D
	ODD_MAIN_THREAD,
	ODD_OTHER_THREAD,
	ODD_BY_CHANCE, // it runs as the largest does, perhaps in the same long loop
	ODD_IDLE,      // a worker that listens for work, or has yet to start a thread
	ODD_PARENT,    // a server differs from its workers anyway
	ODD_NOT_AT_ALL,
};

struct merged_group {
	member_list members; // by rank, or by host and id
	// The thread of the first member that shows best how the group differs, and its like in the group that it is
	// compared with. The latter is NULL if there is no other group.
	const struct member_thread *lead, *counterpart;
	const struct member *other; // the first member of that group
	enum oddity oddity;
};

// The ranks of jobs of one size, or the processes that have no rank.
struct section {
	bool has_ranks;
	int world_size;			  // 0 if not known
	member_list members;		  // in the order of a group's
	LIST(struct merged_group) groups; // the rarest first
};

typedef LIST(struct section) section_list;

// `processes` is from kin_relate, and loops have been joined. The largest job comes first, and workers are in no group.
section_list groups_make(const member_list *processes);
void groups_free(section_list *sections);

// A key is the place of the main thread, and then the set of places of the other threads that tell a process apart.
int groups_compare_keys(const struct member *a, const struct member *b);
// A thread that tells `member` apart, at a place that is not in the key of `other`; or NULL.
const struct member_thread *groups_find_own_thread(const struct member *member, const struct member *other);
