#include "diagnose/cycles.h"

#define TIME_TO_FALL_ASLEEP (250 * MF_MILLISECOND)
#define TIME_BETWEEN_LOOKS (200 * MF_MICROSECOND)

// A thread that waits for the GIL wakes on a timer, but cannot leave its wait while the GIL's holder stays blocked.
static bool is_confirmed(const struct mf_cycles *cycles, const struct mf_finding *finding)
{
	struct mf_activity now;
	MF_EACH(suspect, &cycles->suspects)
		if (suspect->tid == finding->result.tid && suspect->owner == finding->wait.tid)
			return finding->wait.kind == MF_WAIT_GIL ||
			       (mf_proc_thread_read_activity(&finding->thread->proc, &now) &&
				mf_activity_equal(suspect->activity, now));
	return false;
}

static bool all_confirmed(const struct mf_cycles *cycles, const struct mf_finding *first)
{
	const struct mf_finding *member = first;
	do
		if (!is_confirmed(cycles, member))
			return false;
	while ((member = member->next) != first);
	return true;
}

// Lists the cycle's threads from the lowest id on. The caller has reserved room.
static void add_deadlock(struct mf_cycles *cycles, struct mf_finding *any)
{
	struct mf_finding *first = any;
	for (struct mf_finding *member = any->next; member != any; member = member->next)
		first = MF_MIN(first, member);
	struct mf_deadlock *deadlock = &cycles->deadlocks.items[cycles->deadlocks.count++];
	*deadlock = (struct mf_deadlock){ 0, cycles->members.items + cycles->members.count };
	cycles->pointers.items[cycles->pointers.count++] = deadlock;
	for (struct mf_finding *member = first; !member->result.deadlocked; member = member->next, deadlock->count++) {
		member->result.deadlocked = true;
		cycles->members.items[cycles->members.count++] = &member->result;
	}
}

// Follows the waits from `start`. Gives a member of the cycle that the waits end in, if that cycle is new.
static struct mf_finding *follow(struct mf_finding *start, unsigned visit)
{
	struct mf_finding *finding = start;
	for (; finding && !finding->visit; finding = finding->next)
		finding->visit = visit;
	if (!finding || finding->visit != visit)
		return NULL;
	for (; !finding->is_in_cycle; finding = finding->next)
		finding->is_in_cycle = true;
	return finding;
}

// The GIL's holder may be waiting for a thread that we caught between two of its waits for the GIL.
static bool may_hide_cycle(const struct mf_finding *finding, size_t count)
{
	if (finding->result.gil != MF_GIL_HELD || !finding->next)
		return false;
	for (size_t steps = 0; finding->next && steps < count; steps++)
		finding = finding->next;
	return finding->result.tid && !finding->next && finding->result.state == MF_THREAD_RUNNING;
}

// A thread that we have stopped needs a CPU to get back into its wait.
static void remember_suspects(struct mf_cycles *cycles, const struct mf_findings *findings)
{
	uint64_t deadline = mf_now() + TIME_TO_FALL_ASLEEP;
	cycles->suspects.count = 0;
	MF_EACH(finding, &findings->list) {
		if (!finding->is_in_cycle)
			continue;
		struct mf_proc_thread *proc = &finding->thread->proc;
		struct mf_suspect suspect = { .tid = finding->result.tid, .owner = finding->wait.tid };
		struct mf_position position;
		while (finding->wait.kind != MF_WAIT_GIL &&
		       mf_proc_thread_read_position(proc, &position) == MF_RUN_STATE_RUNNING && mf_now() < deadline)
			mf_sleep(TIME_BETWEEN_LOOKS);
		if (mf_proc_thread_read_activity(proc, &suspect.activity) && !mf_vec_push(&cycles->suspects, suspect))
			return;
	}
}

bool mf_find_deadlocks(struct mf_cycles *cycles, struct mf_findings *findings, bool is_running,
		       struct mf_sample *sample)
{
	size_t count = findings->list.count;
	cycles->members.count = cycles->deadlocks.count = cycles->pointers.count = 0;
	if (!mf_vec_reserve(&cycles->members, count) || !mf_vec_reserve(&cycles->deadlocks, count) ||
	    !mf_vec_reserve(&cycles->pointers, count))
		return false;
	bool is_settled = true;
	unsigned visit = 0;
	MF_EACH(finding, &findings->list) {
		struct mf_finding *member = follow(finding, ++visit);
		if (member && (!is_running || all_confirmed(cycles, member)))
			add_deadlock(cycles, member);
		else if (member || may_hide_cycle(finding, count))
			is_settled = false;
	}
	if (!is_settled && is_running)
		remember_suspects(cycles, findings);
	sample->deadlocks = cycles->pointers.items;
	sample->deadlock_count = cycles->pointers.count;
	return is_settled;
}

void mf_cycles_free(struct mf_cycles *cycles)
{
	mf_vec_free(&cycles->suspects);
	mf_vec_free(&cycles->members);
	mf_vec_free(&cycles->deadlocks);
	mf_vec_free(&cycles->pointers);
}
