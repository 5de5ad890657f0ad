#include "formats/timeline_view.h"

#include "common/clock.h"

const struct profile_stack *timeline_stack(const struct profile *profile, const struct timeline_entry *entry)
{
	if (entry->kind == TIMELINE_SAMPLED)
		return &profile->stacks.items[entry->stack];
	return entry->kind == TIMELINE_SURVEYED ? &profile->survey.items[entry->stack] : NULL;
}

static struct outline own_outline(const struct profile *profile, const struct timeline_entry *entry)
{
	const struct profile_stack *stack = timeline_stack(profile, entry);
	return stack ? (struct outline){ stack->frames, stack->depth } : (struct outline){ 0 };
}

struct outline timeline_outline(const struct profile *profile, const struct timeline *timeline, size_t index)
{
	const struct timeline_entry *entry = &timeline->items[index];
	if (entry->kind != TIMELINE_LEFT_OUT || !index || index + 1 == timeline->count)
		return own_outline(profile, entry);
	struct outline before = own_outline(profile, entry - 1);
	before.depth = outline_shared_depth(before, own_outline(profile, entry + 1));
	return before;
}

size_t outline_shared_depth(struct outline a, struct outline b)
{
	size_t depth = 0;
	while (depth < a.depth && depth < b.depth && a.frames[depth] == b.frames[depth])
		depth++;
	return depth;
}

const char *timeline_left_out_label(const struct profile *profile)
{
	return profile->mode == MF_MODE_GIL ? "<without the GIL>" : "<off the CPU>";
}

char *timeline_start_text(const struct profile *profile)
{
	char date[sizeof "-2147483648-12-31T23:59:59"] = "";
	char zone[sizeof "+0100"] = "";
	struct tm local;
	if (localtime_r(&profile->date.tv_sec, &local)) {
		strftime(date, sizeof date, "%FT%T", &local);
		strftime(zone, sizeof zone, "%z", &local);
	}
	return alloc_format("%s.%06ld%s", date, profile->date.tv_nsec / NS_PER_US, zone);
}
