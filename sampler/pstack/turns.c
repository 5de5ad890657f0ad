#include "pstack/turns.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

// 10 s in all. The holder may be a copy that was suspended.
#define PAUSE_US 5000
#define MAX_PAUSES 2000

void turns_take(struct turns *turns, pid_t pid)
{
	// A turn is an advisory lock on this directory, which is closed to other users than the process's own.
	char path[sizeof "/proc/-2147483648/fd"];
	snprintf(path, sizeof path, "/proc/%d/fd", pid);
	turns->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	turns->has_turn = turns->lock >= 0;
	while (turns->has_turn && flock(turns->lock, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK || turns->pauses == MAX_PAUSES) {
			turns_end(turns);
			return;
		}
		usleep(PAUSE_US);
		turns->pauses++;
	}
}

void turns_end(struct turns *turns)
{
	if (turns->has_turn)
		close(turns->lock);
	turns->has_turn = false;
}
