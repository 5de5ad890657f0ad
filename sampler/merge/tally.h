// tally.h: which members of a group have which trait, such as a value.
#pragma once

#include "merge/members.h"

struct tally_share {
	size_t topic, trait; // the caller's numbers
	const void *detail;  // as the first of the members gave it
	member_list members; // in the order of their adding
};

struct tally_mark {
	size_t topic, trait, order;
	const void *detail;
	struct member *member;
};

// A zeroed tally is empty.
struct tally {
	LIST(struct tally_mark) marks;
	LIST(struct tally_share) shares; // after tally_finish: by topic, and then the rarest first
};

// Add all traits of one member before the next member's. A trait that it has twice counts once.
void tally_add(struct tally *tally, struct member *member, size_t topic, size_t trait, const void *detail);
void tally_finish(struct tally *tally);
void tally_free(struct tally *tally);
