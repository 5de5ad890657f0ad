// habits.h: what a thread has lately been seen to do in the kernel. /proc does not say whether a running thread is
// inside a system call, so this is what care.h judges by.
#pragma once

#include "target/hazards.h"

// A zeroed one knows nothing.
struct mf_habits {
	bool was_harmed;				// by a stop of ours
	uint64_t wary_until[MF_HAZARD_SHORT_COUNT + 1]; // by hazard
	uint64_t waited_harmlessly_at;
	struct mf_cpu_ticks counted;
	bool has_counted;
	double user, system; // clock ticks, which fade
	uint64_t waits;	     // the voluntary switches that the last decision accounts for
	struct mf_writes writes;
};

// The thread makes calls with this hazard, and so with the lesser ones.
void mf_habits_note_hazard(struct mf_habits *habits, enum mf_hazard hazard);
// For a thread whose waits are hidden: notes the hazard of large writes if it has made some since the last call.
void mf_habits_note_writes(struct mf_habits *habits, const struct mf_proc_thread *thread);
bool mf_habits_include(const struct mf_habits *habits, enum mf_hazard hazard);
// It was lately seen in a wait that a stop would not disturb, and never in any other.
bool mf_habits_are_harmless(const struct mf_habits *habits);
// A thread that keeps making large calls is only microseconds from its next one, wherever it is now.
bool mf_habits_forbid_any_risk(const struct mf_habits *habits);
// Reads the thread's CPU times anew, and gives the part that has lately been the kernel's.
double mf_habits_system_share(struct mf_habits *habits, const struct mf_proc_thread *thread);
