#include "merge/summary.h"

#include "common/draft.h"
#include "common/text.h"
#include "merge/differences.h"
#include "merge/kin.h"
#include "merge/loops.h"
#include "merge/words.h"

// How far we follow one process's wait for another, and how many busy workers we name.
#define MAX_AWAITED 3

static const struct step *step_of(const struct member_thread *thread)
{
	return loops_place(thread->place)->step;
}

static char *word_calls(const struct merged_group *group, const struct step *parting)
{
	const struct member *first = group->members.items[0];
	const struct place *place = loops_place(group->lead->place);
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	const struct member_thread *helper = NULL;
	EACH(thread, &first->threads)
		if (!thread->tells_apart && thread->place->library == LIBRARY_COLLECTIVE && !group->lead->state &&
		    !place->is_restless && !place->library)
			helper = thread;
	text_put_and_free(stream, words_for_calls(parting, helper ? step_at_depth(place->step, parting->depth + 1) :
								    place->step));
	if (helper) {
		fputs(" > ", stream);
		text_put_and_free(stream, words_for_function(helper->step));
		fputs(" (in another thread)", stream);
	}
	if (group->lead != first->threads.items && group->lead->name)
		fprintf(stream, ", in thread \"%s\"", group->lead->name);
	else if (group->lead != first->threads.items)
		fprintf(stream, ", in thread %d", group->lead->tid);
	return draft_end(&draft);
}

static void remark_on_awaited(struct remarks *remarks, const char *start, const struct member *waiter,
			      const struct member *awaited, bool is_inferred)
{
	const struct member_thread *thread = awaited->threads.items;
	char *calls = words_for_step(step_of(thread));
	bool is_worker = awaited->leader == waiter || (awaited->parent == waiter && awaited->rank == waiter->rank);
	list_push(&remarks->lines,
		  alloc_format("%swaits for %s %d%s, which %s%sat %s", start, is_worker ? "its worker" : "process",
			       awaited->pid, is_inferred ? " (inferred)" : "", thread->state ? thread->state : "is",
			       thread->state ? ", " : " ", calls));
	list_push(&remarks->places, loops_place(thread->place));
	free(calls);
}

// DataLoader's main thread may leave the pipe to a thread of its own, and wait for that thread's Queue.
static bool listens_to_workers(const struct member *member, const struct member_thread *lead, const member_list *all)
{
	EACH(thread, &member->threads) {
		const struct member *peer = kin_find(all, member->host, thread->peer);
		// On a crowded host, the search for the other end may not have got as far as the workers.
		bool may_reach_workers =
			!thread->peer || peer == member || (peer && (peer->leader == member || peer->parent == member));
		if (thread->listens && thread->waits_for_pipe && (thread == lead || lead->waits_for_lock) &&
		    may_reach_workers)
			return true;
	}
	return false;
}

// Workers that listen are idle, so a process that listens to its workers waits for the others.
static bool remark_on_workers(struct remarks *remarks, const char *start, const struct merged_group *group,
			      const member_list *all)
{
	const struct member *first = group->members.items[0];
	size_t busy = 0;
	if (listens_to_workers(first, group->lead, all))
		EACH(worker, &first->workers)
			if (!(*worker)->threads.items->listens && busy++ < MAX_AWAITED)
				remark_on_awaited(remarks, start, first, *worker, true);
	return busy > 0;
}

static bool have_same_state(const struct merged_group *group)
{
	EACH(member, &group->members) {
		bool has_it = false;
		EACH(thread, &(*member)->threads)
			has_it |= thread->state == group->lead->state;
		if (!has_it)
			return false;
	}
	return true;
}

static void remark_on_wait(struct remarks *remarks, const struct merged_group *group, const member_list *all)
{
	const struct member *waiter = group->members.items[0];
	const char *start = group->members.count > 1 ? "the first " : "";
	if (remark_on_workers(remarks, start, group, all) || !group->lead->state)
		return;
	list_push(&remarks->lines, alloc_format("%s%s", have_same_state(group) ? "" : start, group->lead->state));
	const struct member_thread *thread = group->lead;
	for (int links = 0; links < MAX_AWAITED; links++) {
		const struct member *awaited = kin_find(all, waiter->host, thread->awaited);
		if (!awaited || awaited == group->members.items[0])
			return;
		char *who = links ? alloc_format("process %d ", waiter->pid) :
				    alloc_format("so %s", *start ? start : "it ");
		remark_on_awaited(remarks, who, waiter, awaited, false);
		free(who);
		waiter = awaited;
		thread = awaited->threads.items;
	}
}

// For a group whose main thread is where the other group's is.
static void remark_on_other_threads(struct remarks *remarks, const struct merged_group *group)
{
	const struct member *first = group->members.items[0];
	if (!group->other || first->key.items[0] != group->other->key.items[0])
		return;
	const struct member_thread *lacking = groups_find_own_thread(group->other, first);
	bool has_own = group->lead != first->threads.items;
	if (!has_own && !lacking)
		return;
	char *calls = words_for_step(step_of(has_own ? first->threads.items : lacking));
	list_push(&remarks->lines, alloc_format(has_own ? "the main thread is at %s" : "no thread is at %s", calls));
	free(calls);
}

struct summary summary_make(const struct merged_group *group, const struct summary_context *context)
{
	struct summary summary = {
		.parting = words_parting(step_of(group->lead), group->counterpart ? step_of(group->counterpart) : NULL),
	};
	summary.calls = word_calls(group, summary.parting);
	list_push(&summary.remarks.places, loops_place(group->lead->place));
	remark_on_wait(&summary.remarks, group, context->processes);
	if (group->oddity == ODD_BY_CHANCE)
		list_push(&summary.remarks.lines,
			  alloc_copy("the largest group runs too, so this may be another part of one loop"));
	remark_on_other_threads(&summary.remarks, group);
	differences_in_values(&summary.remarks, group, context->shows_equal_values);
	if (context->has_repeats)
		differences_in_time(&summary.remarks, group);
	differences_in_detail(&summary.remarks, group);
	return summary;
}

void summary_free(struct summary *summary)
{
	free(summary->calls);
	EACH(remark, &summary->remarks.lines)
		free(*remark);
	list_free(&summary->remarks.lines);
	list_free(&summary->remarks.places);
}
