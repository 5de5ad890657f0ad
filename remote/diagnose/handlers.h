// handlers.h: whether a process may be waiting for a signal. Only its handlers show, not what they do.
#pragma once

#include "target/procfs.h"

#include <signal.h>

static inline bool mf_handles(const struct mf_proc_status *status, int signal)
{
	return status->caught_signals >> (signal - 1) & 1;
}

// alarm() gives any wait a timeout.
static inline bool mf_may_have_alarm(const struct mf_proc_status *status)
{
	return mf_handles(status, SIGALRM);
}

// The signals by which a service is told what to do. SIGINT says nothing, since every Python handles it.
static inline bool mf_takes_commands(const struct mf_proc_status *status)
{
	return mf_handles(status, SIGHUP) || mf_handles(status, SIGTERM) || mf_handles(status, SIGUSR1) ||
	       mf_handles(status, SIGUSR2);
}
