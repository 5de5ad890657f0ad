#include "analysis/groups.h"

#include "profile/titles.h"

#include <math.h>

struct group group_select(const struct findings *findings, bool (*is_wanted)(const struct part *part),
			  part_weight *weigh)
{
	struct group group = { .parts = alloc_zeroed(findings->parts.count, sizeof(void *)) };
	EACH(part, &findings->parts) {
		if (is_wanted(*part)) {
			group.parts[group.count++] = *part;
			group.weight += weigh(*part);
		}
	}
	return group;
}

static int compare_parts(const void *a, const void *b, void *order)
{
	return (*(part_order **)order)(*(const struct part *const *)a, *(const struct part *const *)b);
}

static int compare_weights(const void *left, const void *right)
{
	const struct group *a = left;
	const struct group *b = right;
	int order = COMPARE(b->weight, a->weight);
	return order ? order : COMPARE(a->parts, b->parts);
}

struct groups group_split(struct group whole, part_order *order, part_weight *weigh)
{
	struct groups groups = { 0 };
	if (whole.count)
		qsort_r(whole.parts, whole.count, sizeof(void *), compare_parts, &order);
	for (size_t i = 0; i < whole.count; i++) {
		if (!i || order(whole.parts[i - 1], whole.parts[i]) != 0)
			list_push(&groups, ((struct group){ .parts = whole.parts + i }));
		groups.items[groups.count - 1].count++;
		groups.items[groups.count - 1].weight += weigh(whole.parts[i]);
	}
	list_sort(&groups, compare_weights);
	return groups;
}

struct group group_largest(struct group whole, part_order *order, part_weight *weigh)
{
	struct groups groups = group_split(whole, order, weigh);
	struct group largest = groups.count ? groups.items[0] : whole;
	list_free(&groups);
	return largest;
}

struct part group_sum(struct group group)
{
	struct part sum = group.count ? *group.parts[0] : (struct part){ 0 };
	for (size_t i = 1; i < group.count; i++) {
		const struct part *part = group.parts[i];
		sum.seconds += part->seconds;
		sum.sampled += part->sampled;
		sum.holding_gil += part->holding_gil;
		sum.in_short_waits += part->in_short_waits;
		sum.in_long_turns += part->in_long_turns;
		sum.in_endless_waits += part->in_endless_waits;
		sum.looks += part->looks;
		sum.longest_wait = fmax(sum.longest_wait, part->longest_wait);
		sum.longest_turn = fmax(sum.longest_turn, part->longest_turn);
		sum.longest_collection = fmax(sum.longest_collection, part->longest_collection);
	}
	return sum;
}

double weigh_by_seconds(const struct part *part)
{
	return part->seconds;
}

int order_by_function(const struct part *a, const struct part *b)
{
	return COMPARE(a->verdict.blamed->function->index, b->verdict.blamed->function->index);
}

int order_by_line(const struct part *a, const struct part *b)
{
	return COMPARE(a->verdict.blamed->index, b->verdict.blamed->index);
}

char *group_name_function(const struct findings *findings, struct group group, part_weight *weigh)
{
	const struct frame *frame = group_largest(group, order_by_line, weigh).parts[0]->verdict.blamed;
	char *title = profile_function_title(frame->function);
	char *location = origins_locate(&findings->origins, frame);
	char *name = *location ? alloc_format("%s (%s)", title, location) : alloc_copy(title);
	free(title);
	free(location);
	return name;
}
