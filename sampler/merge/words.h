// words.h: places and sets of processes in a few words. Results are to be freed, and are not escaped.
#pragma once

#include "merge/members.h"

// The frame at which the stack that ends in `step` leaves the other. With no other, or if they do not part, it is the
// innermost frame of the user's code.
const struct step *words_parting(const struct step *step, const struct step *other);
// "train.py:14  Tensor.backward > Reducer::finalize": the parting frame, and what it calls on the way to `step`.
char *words_for_calls(const struct step *parting, const struct step *step);
// The same from the innermost frame of the user's code.
char *words_for_step(const struct step *step);
char *words_for_function(const struct step *step);

// "0-129, 131-511" or "130, on node17"; without ranks, ids. The members are in a group's order.
char *words_for_members(struct member *const *members, size_t count, bool names_hosts);

struct rank_range {
	int first, last;
};
typedef LIST(struct rank_range) range_list;

// The ranks below `world_size` that none of the members has. The members are by rank.
range_list words_missing_ranks(const member_list *members, int world_size);
void words_print_range(FILE *stream, int first, int last);
