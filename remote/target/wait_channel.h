// wait_channel.h: what a thread waits in, judged by the name of the kernel function in which it sleeps.
//
// /proc gives that name even to those who may not see the thread's system call. Names change between kernels, so an
// unknown name is never taken for a harmless one.
#pragma once

#include "target/live.h"

enum mf_wait_channel {
	MF_CHANNEL_UNKNOWN,
	MF_CHANNEL_RESTARTS, // the wait would go on after a stop
	MF_CHANNEL_SENDS,    // for room in a pipe or a socket
	MF_CHANNEL_FREEZER,
};

enum mf_wait_channel mf_read_wait_channel(const struct mf_live *live, pid_t tid);
