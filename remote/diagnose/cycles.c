#include "diagnose/cycles.h"

#include "diagnose/asleep.h"
#include "diagnose/handlers.h"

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

// Cycles are listed from their lowest id on.
static struct mf_finding *first_of(struct mf_finding *any)
{
	struct mf_finding *first = any;
	for (struct mf_finding *member = any->next; member != any; member = member->next)
		first = MF_MIN(first, member);
	return first;
}

static bool is_on_record(const struct mf_finding *first)
{
	const struct mf_finding *member = first;
	do
		if (member->wait.is_inferred || !member->wait.tid)
			return false;
	while ((member = member->next) != first);
	return true;
}

// The caller has reserved room, here and for the next function.
static void add_deadlock(struct mf_cycles *cycles, struct mf_finding *first)
{
	struct mf_deadlock *deadlock = &cycles->deadlocks.items[cycles->deadlocks.count++];
	*deadlock = (struct mf_deadlock){ 0, cycles->members.items + cycles->members.count };
	cycles->pointers.items[cycles->pointers.count++] = deadlock;
	for (struct mf_finding *member = first; !member->result.deadlocked; member = member->next, deadlock->count++) {
		member->result.deadlocked = true;
		cycles->members.items[cycles->members.count++] = &member->result;
	}
}

// Every thread but the main one has the kernel's flag, however its process began.
static bool was_forked(const struct mf_target *target, pid_t tid)
{
	return tid == target->pid && target->thread_directory >= 0 &&
	       mf_proc_read_stat(target->thread_directory, mf_thread_path(tid, "stat").text, MF_STAT_FLAGS) &
		       MF_FORKED_WITHOUT_EXEC;
}

static void word_loneliness(struct mf_finding *lone, const struct mf_target *target, struct mf_pool *texts)
{
	const char *process = was_forked(target, lone->result.tid) ? " of a process that was forked" : "";
	const char *text = mf_pool_format(texts, "%s, and is the only thread%s", lone->wait.text, process);
	lone->wait.text = text ? text : lone->wait.text;
}

static void add_probable_deadlock(struct mf_cycles *cycles, struct mf_finding *first, const struct mf_target *target,
				  struct mf_pool *texts)
{
	typeof(cycles->probable) *all = &cycles->probable;
	struct mf_probable_deadlock *deadlock = &all->deadlocks.items[all->deadlocks.count++];
	*deadlock = (struct mf_probable_deadlock){ 0, all->member_pointers.items + all->member_pointers.count };
	all->pointers.items[all->pointers.count++] = deadlock;
	if (!first->wait.tid)
		word_loneliness(first, target, texts);
	const struct mf_finding *finding = first;
	do {
		struct mf_cycle_member *member = &all->members.items[all->members.count++];
		*member = (struct mf_cycle_member){ target->pid, finding->result.tid, finding->wait.text };
		all->member_pointers.items[all->member_pointers.count++] = member;
		deadlock->count++;
	} while ((finding = finding->next) != first);
}

// A signal handler may well set an Event, and only Python frames tell an Event from a Lock.
static bool needs_other_thread(const struct mf_finding *finding)
{
	const struct mf_wait *wait = finding->result.wait;
	return wait && mf_is_held_kind(wait->kind) && !wait->has_timeout && !wait->tid && !finding->is_shared &&
	       finding->lock.role != MF_LOCK_SIGNAL &&
	       (wait->owner_is_gone || finding->thread->stack.has_python_frames);
}

// Anyone can release a Lock, so a service may sleep on one until a signal comes. After a fork, it is likelier that the
// Lock was inherited, like the handlers.
static bool may_await_signal(const struct mf_finding *lone, const struct mf_target *target,
			     const struct mf_proc_status *status)
{
	return !lone->wait.owner_is_gone &&
	       (mf_may_have_alarm(status) || (mf_takes_commands(status) && !was_forked(target, lone->result.tid)));
}

static bool may_get_help(const struct mf_finding *lone, const struct mf_findings *findings,
			 const struct mf_target *target)
{
	struct mf_proc_status status;
	if (target->thread_directory < 0 ||
	    !mf_proc_read_status(target->thread_directory, mf_thread_path(target->pid, "status").text, &status))
		return false;
	// A debugger gives us only the threads that it has stopped.
	return status.threads > findings->list.count || may_await_signal(lone, target, &status);
}

// With no other thread to release its lock, a thread waits for itself.
static void link_lone_thread(struct mf_findings *findings, const struct mf_target *target)
{
	struct mf_finding *lone = NULL;
	MF_EACH(finding, &findings->list) {
		if (finding->result.state == MF_THREAD_ZOMBIE)
			continue;
		if (lone)
			return;
		lone = finding;
	}
	if (lone && needs_other_thread(lone) && !may_get_help(lone, findings, target))
		lone->next = lone;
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
	if (!finding->thread->stack.gils_held || !finding->next)
		return false;
	for (size_t steps = 0; finding->next && steps < count; steps++)
		finding = finding->next;
	return finding->result.tid && !finding->next && finding->result.state == MF_THREAD_RUNNING;
}

static void remember_suspects(struct mf_cycles *cycles, const struct mf_findings *findings)
{
	uint64_t deadline = mf_now() + MF_TIME_TO_FALL_ASLEEP;
	cycles->suspects.count = 0;
	MF_EACH(finding, &findings->list) {
		if (!finding->is_in_cycle)
			continue;
		struct mf_proc_thread *proc = &finding->thread->proc;
		struct mf_suspect suspect = { .tid = finding->result.tid, .owner = finding->wait.tid };
		struct mf_position position;
		if (finding->wait.kind != MF_WAIT_GIL)
			mf_await_sleep(proc, deadline, &position);
		if (mf_proc_thread_read_activity(proc, &suspect.activity) && !mf_vec_push(&cycles->suspects, suspect))
			return;
	}
}

static bool make_room(struct mf_cycles *cycles, size_t count)
{
	typeof(cycles->probable) *probable = &cycles->probable;
	cycles->members.count = cycles->deadlocks.count = cycles->pointers.count = 0;
	probable->members.count = probable->member_pointers.count = 0;
	probable->deadlocks.count = probable->pointers.count = 0;
	return mf_vec_reserve(&cycles->members, count) && mf_vec_reserve(&cycles->deadlocks, count) &&
	       mf_vec_reserve(&cycles->pointers, count) && mf_vec_reserve(&probable->members, count) &&
	       mf_vec_reserve(&probable->member_pointers, count) && mf_vec_reserve(&probable->deadlocks, count) &&
	       mf_vec_reserve(&probable->pointers, count);
}

bool mf_find_deadlocks(struct mf_cycles *cycles, struct mf_findings *findings, const struct mf_target *target,
		       struct mf_pool *texts, struct mf_sample *sample)
{
	size_t count = findings->list.count;
	if (!make_room(cycles, count))
		return false;
	link_lone_thread(findings, target);
	bool is_settled = true;
	unsigned visit = 0;
	MF_EACH(finding, &findings->list) {
		struct mf_finding *member = follow(finding, ++visit);
		bool is_stuck = member && (!target->is_running || all_confirmed(cycles, member));
		if (is_stuck && is_on_record(member))
			add_deadlock(cycles, first_of(member));
		else if (is_stuck)
			add_probable_deadlock(cycles, first_of(member), target, texts);
		else if (member || may_hide_cycle(finding, count))
			is_settled = false;
	}
	if (!is_settled && target->is_running)
		remember_suspects(cycles, findings);
	sample->deadlocks = cycles->pointers.items;
	sample->deadlock_count = cycles->pointers.count;
	sample->probable_deadlocks = cycles->probable.pointers.items;
	sample->probable_deadlock_count = cycles->probable.pointers.count;
	return is_settled;
}

void mf_cycles_free(struct mf_cycles *cycles)
{
	mf_vec_free(&cycles->suspects);
	mf_vec_free(&cycles->members);
	mf_vec_free(&cycles->deadlocks);
	mf_vec_free(&cycles->pointers);
	mf_vec_free(&cycles->probable.members);
	mf_vec_free(&cycles->probable.member_pointers);
	mf_vec_free(&cycles->probable.deadlocks);
	mf_vec_free(&cycles->probable.pointers);
}
