// retirer.h: calls subject_retire for ended processes on a separate thread, so that naming their frames costs no ticks.
// A zeroed retirer is ready.
#pragma once

#include "record/subject.h"

#include <pthread.h>

struct retirer {
	pthread_mutex_t lock;
	pthread_cond_t progress;
	LIST(struct subject *) queue; // the first subject is being retired
	bool is_working, must_join;
	pthread_t thread;
};

// The caller must not touch the subject until retirer_finish. Waits while the queue is long, since each queued subject
// holds files and memory.
void retirer_add(struct retirer *retirer, struct subject *subject);
void retirer_finish(struct retirer *retirer);
