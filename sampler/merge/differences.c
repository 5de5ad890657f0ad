#include "merge/differences.h"

#include "common/clock.h"
#include "common/draft.h"
#include "common/text.h"
#include "merge/loops.h"
#include "merge/tally.h"
#include "merge/words.h"

#define MAX_VARIABLES 8
#define MAX_VALUES 4
#define MAX_DETAILS 3
// A detail is worth a line if at most one in so many members has it.
#define RARE_DETAIL 4

// "rank 130" or "ranks 0-129, 131-511".
static void print_who(FILE *stream, const member_list *members)
{
	bool has_ranks = members->items[0]->rank != DUMP_NO_RANK;
	bool is_one = members->count == 1;
	fputs(has_ranks ? (is_one ? "rank " : "ranks ") : (is_one ? "process " : "processes "), stream);
	text_put_and_free(
		stream, words_for_members(members->items, members->count, !has_ranks && members->items[0]->needs_host));
}

// The shares are those of one variable, the rarest first. The commonest value is always named.
static char *word_values(const struct tally_share *shares, size_t count, const struct merged_group *group)
{
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	fprintf(stream, "%s = ", ((const struct member_value *)shares->detail)->variable->label);
	for (size_t i = 0; i < count; i++) {
		if (i == MAX_VALUES - 1 && count > MAX_VALUES) {
			fprintf(stream, "; %zu other values", count - MAX_VALUES);
			i = count - 1;
		}
		fprintf(stream, "%s%s", i ? "; " : "", ((const struct member_value *)shares[i].detail)->text);
		if (shares[i].members.count < group->members.count) {
			fputs(" in ", stream);
			print_who(stream, &shares[i].members);
		}
	}
	return draft_end(&draft);
}

void differences_in_values(struct remarks *remarks, const struct merged_group *group, bool shows_equal_values)
{
	struct tally tally = { 0 };
	EACH(member, &group->members)
		EACH(value, &(*member)->values)
			if (value->variable->differs || shows_equal_values)
				tally_add(&tally, *member, value->variable->number, (uintptr_t)value->text, value);
	tally_finish(&tally);
	const struct tally_share *shares = tally.shares.items;
	for (size_t first = 0, end = 0, lines = 0; first < tally.shares.count; first = end) {
		if (++lines > MAX_VARIABLES) {
			list_push(&remarks->lines, alloc_copy("more values differ; --locals=NAME picks some"));
			break;
		}
		while (end < tally.shares.count && shares[end].topic == shares[first].topic)
			end++;
		list_push(&remarks->lines, word_values(shares + first, end - first, group));
	}
	tally_free(&tally);
}

// As it was in the earlier dump; or NULL.
static const struct member_value *find_changed_value(const struct member *member)
{
	EACH(before, &member->earlier->values)
		EACH(now, &member->values)
			if (now->variable == before->variable && now->text != before->text)
				return before;
	return NULL;
}

enum movement differences_movement(const struct member *member)
{
	const struct member *earlier = member->earlier;
	if (!earlier)
		return MOVEMENT_UNKNOWN;
	if (groups_compare_keys(member, earlier) || find_changed_value(member))
		return MOVEMENT_MOVED;
	return member->switches && member->switches == earlier->switches && member->cpu_ns == earlier->cpu_ns ?
		       MOVEMENT_NOT_RUN :
		       MOVEMENT_SAME_PLACE;
}

static void print_past(FILE *stream, const struct member *member, const char *whose)
{
	const struct member_value *changed = find_changed_value(member);
	const struct member_thread *thread = groups_find_own_thread(member->earlier, member);
	if (changed) {
		fprintf(stream, "; %s was %s%s", changed->variable->label, changed->text, whose);
	} else if (thread) {
		fputs(", from ", stream);
		text_put_and_free(stream, words_for_step(loops_place(thread->place)->step));
		fputs(whose, stream);
	}
}

static void print_movement(FILE *stream, enum movement movement, const member_list *members)
{
	const struct member *member = members->items[0];
	const char *whose = members->count > 1 ? " (the first)" : "";
	static const char *const words[] = { [MOVEMENT_UNKNOWN] = "only one dump",
					     [MOVEMENT_MOVED] = "moved",
					     [MOVEMENT_SAME_PLACE] = "not moved",
					     [MOVEMENT_NOT_RUN] = "not moved, and not run," };
	fputs(words[movement], stream);
	if (movement == MOVEMENT_UNKNOWN)
		return;
	const struct member *earlier = member->earlier;
	double seconds = earlier->time > 0 ? member->time - earlier->time : 0;
	if (seconds > 0)
		fprintf(stream, " in %.*f s", seconds < 1 ? 3 : 1, seconds);
	else
		fputs(" between the dumps", stream);
	if (movement == MOVEMENT_MOVED)
		print_past(stream, member, whose);
	double busy = ((double)member->cpu_ns - (double)earlier->cpu_ns) / NS_PER_SECOND;
	if (movement == MOVEMENT_SAME_PLACE && seconds > 0 && earlier->cpu_ns && PERCENT * busy >= seconds)
		fprintf(stream, ", but busy there with %.0f%% of a CPU%s", PERCENT * busy / seconds, whose);
}

void differences_in_time(struct remarks *remarks, const struct merged_group *group)
{
	struct tally tally = { 0 };
	EACH(member, &group->members)
		tally_add(&tally, *member, 0, differences_movement(*member), NULL);
	tally_finish(&tally);
	EACH(share, &tally.shares) {
		struct draft draft;
		FILE *stream = draft_begin(&draft);
		if (tally.shares.count > 1) {
			print_who(stream, &share->members);
			fputs(": ", stream);
		}
		print_movement(stream, (enum movement)share->trait, &share->members);
		list_push(&remarks->lines, draft_end(&draft));
	}
	tally_free(&tally);
}

enum detail { OF_WORKER, OF_LOOP, OF_NATIVE_THREAD };

// Where in its loop a thread is. The insides of the interpreter and of Python libraries would be noise.
static size_t part_of_loop(const struct member_thread *thread)
{
	const struct step *step = thread->place->step;
	const struct step *parting = words_parting(step, NULL);
	return (parting == step->caller && !thread->place->is_fleeting ? thread->step : parting)->number;
}

static void add_details(struct tally *tally, struct member *member)
{
	EACH(worker, &member->workers) {
		const struct member_thread *thread = (*worker)->threads.items;
		if ((*worker)->leader)
			tally_add(tally, member, OF_WORKER, loops_place(thread->place)->number, thread);
	}
	EACH(thread, &member->threads) {
		if (!thread->tells_apart)
			tally_add(tally, member, OF_NATIVE_THREAD, thread->place->number, thread);
		else if (thread->place->is_restless)
			tally_add(tally, member, OF_LOOP, part_of_loop(thread), thread);
	}
}

static char *word_detail(const struct tally_share *share)
{
	const struct member_thread *thread = share->detail;
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	print_who(stream, &share->members);
	if (share->topic == OF_WORKER)
		fprintf(stream, ": worker %d %s%s at ", thread->tid, thread->state ? thread->state : "is",
			thread->state ? "," : "");
	else if (share->topic == OF_NATIVE_THREAD)
		fprintf(stream, ": native thread %d is at ", thread->tid);
	else
		fputs(": caught, probably in the same loop, at ", stream);
	text_put_and_free(stream, words_for_step(thread->place->step));
	if (share->topic == OF_LOOP && thread->step != thread->place->step) {
		fputs(" > ", stream);
		text_put_and_free(stream, words_for_function(thread->step));
	}
	return draft_end(&draft);
}

static bool is_rare(const struct tally_share *share, const struct merged_group *group)
{
	size_t count = share->members.count;
	return count < group->members.count && (count == 1 || count * RARE_DETAIL <= group->members.count);
}

// Then no part of the loop stands out.
static bool is_scattered(const struct tally *tally, const struct merged_group *group)
{
	size_t parts = 0;
	size_t members = 0;
	EACH(share, &tally->shares) {
		if (share->topic == OF_LOOP && is_rare(share, group)) {
			parts++;
			members += share->members.count;
		}
	}
	return parts > MAX_DETAILS || 2 * members > group->members.count;
}

void differences_in_detail(struct remarks *remarks, const struct merged_group *group)
{
	struct tally tally = { 0 };
	EACH(member, &group->members)
		add_details(&tally, *member);
	tally_finish(&tally);
	size_t lines = 0;
	bool skips_loops = is_scattered(&tally, group);
	EACH(share, &tally.shares) {
		if (!is_rare(share, group) || (share->topic == OF_LOOP && skips_loops) || lines++ >= MAX_DETAILS)
			continue;
		list_push(&remarks->lines, word_detail(share));
		if (share->topic == OF_WORKER)
			list_push(&remarks->places, loops_place(((const struct member_thread *)share->detail)->place));
	}
	if (lines > MAX_DETAILS)
		list_push(&remarks->lines, alloc_format("and %zu more such details", lines - MAX_DETAILS));
	tally_free(&tally);
}
