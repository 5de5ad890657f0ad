#include "capture/habits.h"

#include <limits.h>

#define WARY_TIME MF_SECOND
#define TRUSTING_TIME (100 * MF_MILLISECOND)
// Of CPU time, in clock ticks: enough for a share, and few enough to follow a program's phases.
#define MEMORY 20.0
// The first reading covers the thread's whole life, which says little about the present.
#define FIRST_MEMORY 4.0
// Ticks of user time that every thread is granted, since a single tick says little.
#define BENEFIT_OF_DOUBT 0.2
// A write of more than PIPE_BUF can be cut short, and `print` follows each with another for the newline.
#define LARGE_MEAN_WRITE (PIPE_BUF / 2)

void mf_habits_note_hazard(struct mf_habits *habits, enum mf_hazard hazard)
{
	if (hazard == MF_HAZARD_NONE)
		habits->waited_harmlessly_at = mf_now();
	for (; hazard > MF_HAZARD_NONE; hazard--)
		habits->wary_until[hazard] = mf_now() + WARY_TIME;
}

void mf_habits_note_writes(struct mf_habits *habits, const struct mf_proc_thread *thread)
{
	struct mf_writes now = mf_proc_thread_writes(thread);
	if (now.calls <= habits->writes.calls)
		return;
	if ((now.bytes - habits->writes.bytes) / (now.calls - habits->writes.calls) > LARGE_MEAN_WRITE)
		mf_habits_note_hazard(habits, MF_HAZARD_SHORT_COUNT);
	habits->writes = now;
}

bool mf_habits_include(const struct mf_habits *habits, enum mf_hazard hazard)
{
	return habits->wary_until[hazard] && mf_now() < habits->wary_until[hazard];
}

bool mf_habits_are_harmless(const struct mf_habits *habits)
{
	return !habits->wary_until[MF_HAZARD_EINTR] && mf_now() < habits->waited_harmlessly_at + TRUSTING_TIME;
}

bool mf_habits_forbid_any_risk(const struct mf_habits *habits)
{
	return habits->was_harmed || mf_habits_include(habits, MF_HAZARD_SHORT_COUNT);
}

double mf_habits_system_share(struct mf_habits *habits, const struct mf_proc_thread *thread)
{
	struct mf_cpu_ticks now = mf_proc_thread_cpu_ticks(thread);
	if (now.user >= habits->counted.user && now.system >= habits->counted.system) {
		double user = (double)(now.user - habits->counted.user);
		double system = (double)(now.system - habits->counted.system);
		double memory = habits->has_counted ? MEMORY : FIRST_MEMORY;
		double fading = memory / (memory + user + system);
		habits->user = (habits->user + user) * fading;
		habits->system = (habits->system + system) * fading;
		habits->counted = now;
		habits->has_counted = true;
	}
	return habits->system / (habits->user + habits->system + BENEFIT_OF_DOUBT);
}
