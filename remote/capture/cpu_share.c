#include "capture/cpu_share.h"

#include "base/map.h"

// Of time running or queueing: long enough for several turns on a CPU, and short enough to follow a program's phases.
#define MEMORY (100.0 * MF_MILLISECOND)
// Even an idle CPU takes a while to wake, as it must after each of our stops.
#define WAKING_TIME (100.0 * MF_MICROSECOND)
#define CROWDED_QUEUEING 0.1 // of the running time
// What a run of ticks that find the thread in the wrong place can leave owing, in samples.
#define MAX_CREDIT 16.0

void mf_cpu_share_init(struct mf_cpu_share *share, pid_t tid)
{
	// With an arbitrary start, threads do not all fall due at once, and short-lived ones get their share.
	*share =
		(struct mf_cpu_share){ .credit = (double)(uint16_t)mf_hash_bytes(&tid, sizeof tid) / (UINT16_MAX + 1) };
}

bool mf_cpu_share_is_due(struct mf_cpu_share *share, struct mf_activity now)
{
	double running = (double)(now.run_time - share->counted.run_time);
	double queueing = (double)(now.queue_time - share->counted.queue_time) -
			  WAKING_TIME * (double)(now.times_scheduled - share->counted.times_scheduled);
	queueing = MF_MAX(queueing, 0.0);
	double fading = MEMORY / (MEMORY + running + queueing);
	// The first reading covers its whole life, which says little about the present.
	double weight = share->counted.times_scheduled ? 1 : fading;
	share->counted = now;
	share->running = share->running * fading + running * weight;
	share->queueing = share->queueing * fading + queueing * weight;
	share->credit += share->queueing > 0 ? share->running / (share->running + share->queueing) : 1;
	bool is_due = share->credit >= 1;
	share->credit -= is_due;
	return is_due;
}

bool mf_cpu_share_is_crowded(const struct mf_cpu_share *share)
{
	return share->queueing > CROWDED_QUEUEING * share->running;
}

unsigned mf_cpu_share_weigh(struct mf_cpu_share *share, bool is_in_call, double system_share)
{
	if (is_in_call && share->call_credit + system_share < 1) {
		share->credit = MF_MIN(share->credit + 1, MAX_CREDIT);
		return 0;
	}
	unsigned arrears = is_in_call ? 0 : (unsigned)share->credit;
	share->credit -= arrears;
	share->call_credit = MF_MIN(share->call_credit + system_share * (1 + arrears) - is_in_call, MAX_CREDIT);
	return 1 + arrears;
}
