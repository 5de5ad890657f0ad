// retirer.h: retires processes that have ended on a thread of its own, so that naming their frames costs no ticks.
// A zeroed one is ready.
#pragma once

#include "record/subject.h"

#include <pthread.h>

struct retirer {
	pthread_mutex_t lock;
	pthread_cond_t progress;
	LIST(struct subject *) queue; // the first is being worked on
	bool is_working, must_join;
	pthread_t thread;
};

// The subject is not ours to touch until retirer_finish. Waits if many are queued, as each holds files and memory.
void retirer_add(struct retirer *retirer, struct subject *subject);
void retirer_finish(struct retirer *retirer);
