// text_view.c: a line for each group with its remarks, then deadlocks, then an example of each stack.
#include "common/colours.h"
#include "common/text.h"
#include "merge/loops.h"
#include "merge/views.h"
#include "merge/words.h"

#define MAX_CYCLES 5

typedef LIST(struct place *) place_list;

static size_t count_ranks(const member_list *members)
{
	size_t count = 0;
	EACH(member, members)
		count += member == members->items || member[-1]->rank != (*member)->rank;
	return count;
}

static void print_missing(FILE *stream, const struct section *section, bool coloured)
{
	range_list missing = words_missing_ranks(&section->members, section->world_size);
	int count = 0;
	EACH(range, &missing)
		count += range->last - range->first + 1;
	if (count) {
		colour_start(stream, coloured, COLOUR_ALARM);
		fprintf(stream, "%d of %d ranks (", count, section->world_size);
		EACH(range, &missing) {
			fputs(range == missing.items ? "" : ", ", stream);
			words_print_range(stream, range->first, range->last);
		}
		fputc(')', stream);
		colour_end(stream, coloured);
		fputs("   did not answer\n", stream);
	}
	list_free(&missing);
}

static void print_size(FILE *stream, const struct section *section, const struct merged_group *group, bool any_ranks)
{
	size_t total = section->members.count;
	if (!section->has_ranks) {
		fprintf(stream, "%zu of %zu %s%s", group->members.count, total, total == 1 ? "process" : "processes",
			any_ranks ? " without a rank" : "");
		return;
	}
	total = section->world_size ? (size_t)section->world_size : count_ranks(&section->members);
	fprintf(stream, "%zu of %zu %s", count_ranks(&group->members), total, total == 1 ? "rank" : "ranks");
}

static void print_group(FILE *stream, const struct merged_group *group, const struct summary *summary, bool coloured)
{
	const struct member *first = group->members.items[0];
	char *who = words_for_members(group->members.items, group->members.count,
				      first->rank != DUMP_NO_RANK || first->needs_host);
	fputs(" (", stream);
	text_print(stream, who);
	fputc(')', stream);
	free(who);
	colour_end(stream, coloured);
	fputs("   ", stream);
	text_print(stream, summary->calls);
	fputc('\n', stream);
	EACH(remark, &summary->remarks.lines) {
		fputs("    ", stream);
		text_print(stream, *remark);
		fputc('\n', stream);
	}
}

static void print_section(FILE *stream, const struct section *section, const struct summary_context *context,
			  bool any_ranks, bool coloured, place_list *places)
{
	print_missing(stream, section, coloured);
	EACH(group, &section->groups) {
		struct summary summary = summary_make(group, context);
		colour_start(stream, coloured, group->lead->is_deadlocked ? COLOUR_ALARM : COLOUR_BOLD);
		print_size(stream, section, group, any_ranks);
		print_group(stream, group, &summary, coloured);
		// Beside ranks, other processes are launchers and shells.
		if (section->has_ranks || !any_ranks)
			EACH(place, &summary.remarks.places)
				list_push(places, *place);
		summary_free(&summary);
	}
	size_t extra = section->has_ranks ? section->members.count - count_ranks(&section->members) : 0;
	if (extra)
		fprintf(stream, "%zu more %s one of these ranks, as if of another job or of a restart.\n", extra,
			extra == 1 ? "process has" : "processes have");
}

// Without ranks, any thread may be the one that does the work.
static void add_other_threads(const struct section *section, place_list *places)
{
	EACH(group, &section->groups)
		EACH(thread, &group->members.items[0]->threads)
			if (thread->tells_apart)
				list_push(places, loops_place(thread->place));
}

void merge_view_text(FILE *stream, const section_list *sections, const struct summary_context *context,
		     const cycle_list *cycles, bool coloured)
{
	place_list places = { 0 };
	EACH(section, sections) {
		fputs(section == sections->items ? "" : "\n", stream);
		print_section(stream, section, context, sections->items->has_ranks, coloured, &places);
	}
	if (sections->count && !sections->items->has_ranks)
		add_other_threads(sections->items, &places);
	for (size_t i = 0; i < cycles->count && i < MAX_CYCLES; i++)
		fprintf(stream, "\n%s", cycles->items[i]);
	if (cycles->count > MAX_CYCLES)
		fprintf(stream, "\n%zu more cycles are shown without --merge.\n", cycles->count - MAX_CYCLES);
	EACH(place, &places) {
		if (!(*place)->was_shown && (*place)->example)
			fprintf(stream, "\n%s%s", (*place)->example_of->is_outdated ? "From an earlier dump:\n" : "",
				(*place)->example);
		(*place)->was_shown = true;
	}
	list_free(&places);
}
