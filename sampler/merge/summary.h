// summary.h: what is said about one group. Its texts are not escaped.
#pragma once

#include "merge/groups.h"
#include "merge/remarks.h"

struct summary {
	const struct step *parting;
	char *calls;
	struct remarks remarks;
};

// What the summaries of all groups depend on.
struct summary_context {
	const member_list *processes; // from kin_relate
	bool has_repeats;	      // some process has two dumps
	bool shows_equal_values;
};

struct summary summary_make(const struct merged_group *group, const struct summary_context *context);
void summary_free(struct summary *summary);
