#include "capture/care.h"

#include "arch/syscalls.h"
#include "capture/glimpse.h"

#include <errno.h>

// Shares of a thread's CPU time that are the kernel's. Page faults and sched_yield come to less than the last two.
#define NEGLIGIBLE_SHARE 0.15
#define PYTHON_COPYING_SHARE 0.7
#define NATIVE_COPYING_SHARE 0.9
// By then a call that waits now and then has probably been seen waiting.
#define MEETINGS_TO_TRUST 8
#define TRIES_FOR_DUMP (4 * MEETINGS_TO_TRUST)
// A long call, too, is now and then met just before its end. After a brief one, a thread may queue there again.
#define EXITS_TO_BE_BRIEF 3
#define WATCHES_PER_EXIT 3
#define MAX_CALL_SITES 10000

// A watch lasts until the thread has gained two clock ticks of user time, since the first may be a matter of rounding.
// That takes longer on a crowded machine.
#define TICKS_TO_PROVE 2
#define LONGEST_WATCH_FOR_SAMPLE (100 * MF_MILLISECOND)
#define LONGEST_WATCH_FOR_DUMP (250 * MF_MILLISECOND)
#define PAUSE_IN_WATCH (200 * MF_MICROSECOND)
// Watches take a twentieth of the time, but for the first two or so.
#define WATCHING_COST 20
#define FREE_WATCHES 2
// A thread that was elsewhere in more than one glimpse of this many may have earned its ticks there.
#define GLIMPSES_PER_ABSENCE 4
// A pipe or a socket fills up in less than this.
#define TIME_TO_BLOCK (200 * MF_MICROSECOND)

static const char harmed[] = "the thread is not stopped again, since a stop has cut one of its system calls short";
static const char at_risk[] = MF_STOP_MIGHT_HARM;

// A place in the bytecode from which native code has released the GIL.
struct call_site {
	unsigned meetings;
	unsigned watches, early_exits; // an exit is early if the thread leaves as soon as it has a CPU
	unsigned next_watch;	       // in meetings
	bool computes;		       // a thread was watched spending user time there
};

static bool is_brief(const struct call_site *site)
{
	return !site->computes && site->early_exits >= EXITS_TO_BE_BRIEF &&
	       site->early_exits * WATCHES_PER_EXIT > site->watches;
}

static bool runs_python_now(struct mf_capture *capture, const struct mf_tracked_thread *thread)
{
	struct mf_runtimes *runtimes = &capture->program->runtimes;
	mf_runtimes_prepare(runtimes, false);
	if (mf_runtimes_list_running(runtimes, &capture->running_python))
		MF_EACH(tid, &capture->running_python.list)
			if (*tid == thread->proc.inner_tid)
				return true;
	return false;
}

enum catch { NOT_WAITING, IN_HARMLESS_WAIT, IN_FRAGILE_WAIT };

static enum catch try_to_catch(struct mf_tracked_thread *thread)
{
	struct mf_position position;
	if (mf_proc_thread_read_position(&thread->proc, &position) != MF_RUN_STATE_WAITING)
		return NOT_WAITING;
	enum mf_hazard hazard = mf_hazard_of_wait(&thread->proc, &position);
	mf_habits_note_hazard(&thread->habits, hazard);
	return hazard == MF_HAZARD_NONE ? IN_HARMLESS_WAIT : IN_FRAGILE_WAIT;
}

// Watches for a moment. Waits that are too brief to be caught may be in any call, unless we know the thread's.
static bool may_wait_in_fragile_call(struct mf_tracked_thread *thread, uint64_t waits_before)
{
	enum catch caught = NOT_WAITING;
	for (uint64_t deadline = mf_now() + TIME_TO_BLOCK; caught == NOT_WAITING && mf_now() < deadline;)
		caught = try_to_catch(thread);
	struct mf_proc_status status;
	return caught == IN_FRAGILE_WAIT ||
	       (caught == NOT_WAITING && !mf_habits_are_harmless(&thread->habits) &&
		mf_proc_thread_read_status(&thread->proc, &status) && status.voluntary_switches > waits_before);
}

// Nothing can be had of such a thread without a stop, so only evidence against one counts.
static bool native_thread_is_at_risk(struct mf_tracked_thread *thread)
{
	struct mf_habits *habits = &thread->habits;
	double system_share = mf_habits_system_share(habits, &thread->proc);
	struct mf_proc_status status;
	if (mf_habits_include(habits, MF_HAZARD_EINTR))
		return true;
	if (system_share < NEGLIGIBLE_SHARE || !mf_proc_thread_read_status(&thread->proc, &status))
		return false;
	bool is_new = !habits->waits;
	bool has_waited = !is_new && status.voluntary_switches > habits->waits;
	habits->waits = status.voluntary_switches + 1; // our stop would be one
	// A thread that often waits spends its time in the kernel on that, and shows which calls it makes.
	if (!has_waited && system_share >= NATIVE_COPYING_SHARE && !mf_habits_are_harmless(habits))
		return true;
	return (has_waited || is_new) && may_wait_in_fragile_call(thread, status.voluntary_switches);
}

static bool is_at(const struct mf_tracked_thread *thread, uint64_t instruction)
{
	return !thread->stack.runs_python && thread->stack.instruction == instruction;
}

static uint64_t count_turns(struct mf_tracked_thread *thread)
{
	struct mf_activity activity;
	return mf_proc_thread_read_activity(&thread->proc, &activity) ? activity.times_scheduled : 0;
}

// Whether the thread is seen to spend user time at the instruction.
static bool watch(struct mf_capture *capture, struct mf_tracked_thread *thread, uint64_t instruction,
		  struct call_site *site)
{
	uint64_t longest = capture->program->purpose == MF_FOR_DUMP ? LONGEST_WATCH_FOR_DUMP : LONGEST_WATCH_FOR_SAMPLE;
	uint64_t start = mf_now();
	if (capture->watches_paid_at > start + longest * FREE_WATCHES * WATCHING_COST)
		return false;
	struct mf_cpu_ticks before = mf_proc_thread_cpu_ticks(&thread->proc);
	struct mf_cpu_ticks spent = { 0 };
	uint64_t turns_before = count_turns(thread);
	site->watches++;
	size_t glimpses = 0;
	size_t absences = 0;
	bool is_ruled_out = false;
	while (!is_ruled_out && spent.user < spent.system + TICKS_TO_PROVE && mf_now() < start + longest) {
		mf_sleep(PAUSE_IN_WATCH);
		struct mf_cpu_ticks now = mf_proc_thread_cpu_ticks(&thread->proc);
		spent = (struct mf_cpu_ticks){ now.user - before.user, now.system - before.system };
		mf_glimpse(capture, thread);
		enum catch caught = try_to_catch(thread);
		bool is_absent = caught != NOT_WAITING || !is_at(thread, instruction);
		bool is_early = !glimpses;
		if (turns_before && !absences && count_turns(thread) != turns_before) {
			is_early = true; // it has queued until now
			turns_before = 0;
		}
		site->early_exits += is_absent && is_early;
		absences += is_absent;
		glimpses++;
		is_ruled_out = now.user < before.user || caught == IN_FRAGILE_WAIT || spent.system > 1 ||
			       absences > 1 + glimpses / GLIMPSES_PER_ABSENCE;
	}
	capture->watches_paid_at = MF_MAX(capture->watches_paid_at, start) + (mf_now() - start) * WATCHING_COST;
	bool computes = !is_ruled_out && spent.user >= spent.system + TICKS_TO_PROVE;
	mf_log(&capture->program->notices->log, "watched thread %d in a call without the GIL: %s", thread->proc.tid,
	       computes ? "it computes" : "it may be in the kernel");
	return computes;
}

static struct call_site *find_call_site(struct mf_capture *capture, uint64_t instruction)
{
	struct call_site *site = mf_map_get(&capture->call_sites, instruction);
	if (site)
		return site;
	if (capture->call_sites.count >= MAX_CALL_SITES)
		mf_map_clear(&capture->call_sites, free);
	site = mf_calloc(1, sizeof *site);
	if (site && mf_map_put(&capture->call_sites, instruction, site))
		return site;
	free(site);
	return NULL;
}

// For a thread whose glimpse shows it in native code that Python has called, and without the GIL.
static bool python_thread_is_at_risk(struct mf_capture *capture, struct mf_tracked_thread *thread, bool may_watch)
{
	struct mf_habits *habits = &thread->habits;
	uint64_t instruction = thread->stack.instruction;
	struct call_site *site = find_call_site(capture, instruction);
	double system_share = mf_habits_system_share(habits, &thread->proc);
	if (!site)
		return true;
	site->meetings++;
	if (system_share >= PYTHON_COPYING_SHARE) {
		// Small calls do not last for two glimpses.
		mf_glimpse(capture, thread);
		if (is_at(thread, instruction) &&
		    (site->computes || !may_watch || !watch(capture, thread, instruction, site))) {
			mf_habits_note_hazard(habits, MF_HAZARD_SHORT_COUNT);
			return true;
		}
		site->computes = is_at(thread, instruction);
		return !site->computes;
	}
	if (site->computes || (site->meetings >= MEETINGS_TO_TRUST && system_share < NEGLIGIBLE_SHARE &&
			       !mf_habits_include(habits, MF_HAZARD_EINTR)))
		return false;
	// A brief call is over before the watch, which so moves the sample to other code. That must stay rare.
	if (is_brief(site) && site->meetings < site->next_watch && capture->program->purpose != MF_FOR_DUMP)
		return true;
	site->next_watch = site->meetings + site->meetings / 2;
	site->computes = may_watch && watch(capture, thread, instruction, site);
	return !site->computes || !is_at(thread, instruction);
}

static const char *find_objection(struct mf_capture *capture, struct mf_tracked_thread *thread, bool may_watch)
{
	struct mf_habits *habits = &thread->habits;
	if (thread->proc.syscall_errno)
		mf_habits_note_writes(habits, &thread->proc);
	bool trusts_gil = !mf_habits_forbid_any_risk(habits);
	if (trusts_gil && runs_python_now(capture, thread))
		return NULL;
	mf_glimpse(capture, thread);
	if (habits->was_harmed)
		return harmed;
	if (thread->stack.runs_python)
		return trusts_gil ? NULL : at_risk;
	// A watch cannot clear a thread under gVisor, which counts a wait for the host's CPU as user time.
	if (thread->stack.is_lost || (!trusts_gil && thread->proc.syscall_errno == ENOENT))
		return at_risk;
	if (thread->stack.instruction)
		return python_thread_is_at_risk(capture, thread, may_watch) ? at_risk : NULL;
	return native_thread_is_at_risk(thread) ? at_risk : NULL;
}

const char *mf_why_not_stop(struct mf_capture *capture, struct mf_tracked_thread *thread, bool may_watch)
{
	// A sample must be of the moment that it was due, but a dump can wait for one at which a stop is safe.
	int tries = may_watch && capture->program->purpose == MF_FOR_DUMP ? TRIES_FOR_DUMP : 1;
	const char *objection;
	do
		objection = find_objection(capture, thread, may_watch);
	while (objection && --tries && thread->stack.instruction && !mf_habits_forbid_any_risk(&thread->habits) &&
	       try_to_catch(thread) == NOT_WAITING);
	return objection;
}

bool mf_is_in_brief_call(const struct mf_capture *capture, const struct mf_tracked_thread *thread)
{
	const struct call_site *site = mf_map_get(&capture->call_sites, thread->stack.instruction);
	return !thread->stack.runs_python && site && is_brief(site);
}

void mf_check_for_harm(struct mf_capture *capture, struct mf_tracked_thread *thread, const struct mf_position *position)
{
	struct mf_program *program = capture->program;
	enum mf_hazard harm = mf_harm_of_stop(&thread->proc, position);
	if (harm == MF_HAZARD_NONE)
		return;
	thread->habits.was_harmed = true;
	const char *name = mf_syscall_name(position->left_syscall);
	mf_notice(
		program->notices,
		"a stop met thread %d of process %d inside %s, and may be why that call %s; the thread is not stopped "
		"again",
		thread->proc.tid, program->target->pid,
		name ? name : mf_pool_format(&program->strings, "syscall %ld", position->left_syscall),
		harm == MF_HAZARD_EINTR ? "failed with EINTR" : "gave a short count");
}
