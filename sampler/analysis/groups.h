// groups.h: sorts the parts of findings into groups, the largest first.
#pragma once

#include "analysis/findings.h"

// Some neighbours in a list of parts, which the group borrows.
struct group {
	const struct part **parts;
	size_t count;
	double weight;
};

struct groups {
	struct group *items;
	size_t count, capacity;
};

typedef int part_order(const struct part *a, const struct part *b);
typedef double part_weight(const struct part *part);

// The parts for which `is_wanted` holds. The caller frees `parts`.
struct group group_select(const struct findings *findings, bool (*is_wanted)(const struct part *part),
			  part_weight *weigh);
// Groups of parts that `order` finds equal. It reorders the whole's parts. The caller frees the list.
struct groups group_split(struct group whole, part_order *order, part_weight *weigh);
// The first group of those.
struct group group_largest(struct group whole, part_order *order, part_weight *weigh);
// The sum of its parts' figures, and the greatest of their lengths. The rest is the first part's.
struct part group_sum(struct group group);

double weigh_by_seconds(const struct part *part);
int order_by_function(const struct part *a, const struct part *b);
int order_by_line(const struct part *a, const struct part *b);
// "crunch (app.py:12)", with the line that weighs most. To be freed.
char *group_name_function(const struct findings *findings, struct group group, part_weight *weigh);
