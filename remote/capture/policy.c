#include "capture/policy.h"

#define LIVE_ATTEMPTS 8
// Later attempts accept a gap rather than ask for another instant.
#define PICKY_ATTEMPTS 5
// Nothing changes in a frozen target, but an attempt may teach a runtime what the next one needs.
#define FROZEN_ATTEMPTS 3

// Every way retries a stack that is MF_UNUSABLE, and accepts any doubt that its policy does not name.
struct policy {
	const char *text;
	int attempts;
	mf_doubts stop, stop_once_not_picky;
	mf_doubts retry_if_picky;
	mf_doubts dump_stays_picky; // some of those, for which a dump uses all of its attempts
	// A profile counts what it drops, but a wrong sample would pass unnoticed.
	mf_doubts retry_if_sampling, drop_if_sampling;
};

static const struct policy policies[MF_WAYS] = {
	// The thread has moved on, so what we learned since the stop may not have been true at the stop.
	[MF_WAY_STOP] = {
		"by a stop",
		LIVE_ATTEMPTS,
		.retry_if_picky = MF_DOUBT_NEW_CODE | MF_DOUBT_JIT_CODE_REPLACED | MF_DOUBT_MISSED_STACK |
				  MF_DOUBT_NEEDS_UNWINDING | MF_DOUBT_PYTHON_GAP,
		// A dump's first stop may come late, and only its second copies all of a large stack.
		.dump_stays_picky = MF_DOUBT_MISSED_STACK,
		.retry_if_sampling = MF_DOUBT_NEW_LIBRARY,
		.drop_if_sampling = MF_DOUBT_NEEDS_UNWINDING,
	},
	// The thread stays where it is, so another attempt helps only if we have learned something.
	[MF_WAY_STOP_IN_WAIT] = {
		"by a stop in its wait",
		LIVE_ATTEMPTS,
		.retry_if_picky = MF_DOUBT_NEW_CODE | MF_DOUBT_MISSED_STACK,
		.drop_if_sampling = MF_DOUBT_NEEDS_UNWINDING,
	},
	[MF_WAY_PROC] = {
		"through /proc",
		LIVE_ATTEMPTS,
		.stop = MF_DOUBT_NEEDS_REGISTERS,
		.retry_if_picky = MF_DOUBT_MISSED_STACK,
		.drop_if_sampling = MF_DOUBT_NEEDS_UNWINDING,
	},
	[MF_WAY_QUEUED] = {
		"while it waits for a CPU",
		LIVE_ATTEMPTS,
		.stop = MF_DOUBT_BEYOND_COPY,
		// On a slow CPU that we share with the thread, every read may outlast our turn.
		.stop_once_not_picky = MF_DOUBT_THREAD_RAN,
		.retry_if_picky = MF_DOUBT_MISSED_STACK | MF_DOUBT_MISSED_ANCHOR,
		.drop_if_sampling = MF_DOUBT_NEEDS_UNWINDING,
	},
	// As for a stop, except that no second copy would reach further.
	[MF_WAY_INTERRUPT] = {
		"by the kernel",
		LIVE_ATTEMPTS,
		.stop = MF_DOUBT_BEYOND_COPY,
		.retry_if_picky = MF_DOUBT_NEW_CODE | MF_DOUBT_JIT_CODE_REPLACED | MF_DOUBT_NEEDS_UNWINDING |
				  MF_DOUBT_PYTHON_GAP | MF_DOUBT_MISSED_ANCHOR,
		.retry_if_sampling = MF_DOUBT_NEW_LIBRARY,
		.drop_if_sampling = MF_DOUBT_NEEDS_UNWINDING,
	},
	// The instant has passed, and another in its place would favour whatever the thread does next.
	[MF_WAY_CLOCK] = {
		"by the kernel's clock",
		.attempts = 1,
		.drop_if_sampling = MF_DOUBT_NEEDS_UNWINDING | MF_DOUBT_JIT_CODE_REPLACED | MF_DOUBT_NEW_LIBRARY |
				    MF_DOUBT_RELINKING,
	},
	[MF_WAY_GLIMPSE] = { "as it runs", LIVE_ATTEMPTS, .retry_if_picky = MF_DOUBT_PYTHON_GAP },
	[MF_WAY_FROZEN] = { "from frozen memory", .attempts = FROZEN_ATTEMPTS },
};

enum mf_decision mf_decide(struct mf_case facts)
{
	const struct policy *policy = &policies[facts.way];
	bool is_sampling = facts.purpose == MF_FOR_SAMPLE;
	bool is_last = facts.attempt + 1 >= policy->attempts;
	if (facts.doubts & MF_DOUBT_NO_MEMORY)
		return MF_DROP;
	if (facts.doubts & mf_doubts_worth_a_stop(facts.way, facts.attempt) && facts.may_stop && !is_last)
		return MF_RETRY_WITH_STOP;
	if (facts.doubts & (MF_UNUSABLE | (is_sampling ? policy->retry_if_sampling : 0)))
		return is_last ? MF_DROP : MF_RETRY;
	if (is_sampling && facts.doubts & policy->drop_if_sampling)
		return MF_DROP;
	bool is_picky =
		facts.attempt < PICKY_ATTEMPTS || (!is_sampling && !is_last && facts.doubts & policy->dump_stays_picky);
	return facts.doubts & policy->retry_if_picky && is_picky ? MF_RETRY : MF_ACCEPT;
}

const char *mf_way_text(enum mf_way way)
{
	return policies[way].text;
}

mf_doubts mf_doubts_worth_a_stop(enum mf_way way, int attempt)
{
	return policies[way].stop | (attempt >= PICKY_ATTEMPTS ? policies[way].stop_once_not_picky : 0);
}
