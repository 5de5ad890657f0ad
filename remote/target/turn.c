#include "target/turn.h"

#include <sys/file.h>

// Any user can take the lock, and keep it.
#define LONGEST_WAIT (5 * MF_SECOND)
#define PAUSE (2 * MF_MILLISECOND)

void mf_turn_take(const struct mf_live *live)
{
	uint64_t deadline = mf_now() + LONGEST_WAIT;
	while (flock(live->target.thread_directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
	       mf_now() < deadline)
		mf_sleep(PAUSE);
}

void mf_turn_end(const struct mf_live *live)
{
	flock(live->target.thread_directory, LOCK_UN);
}
