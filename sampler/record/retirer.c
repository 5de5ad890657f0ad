#include "record/retirer.h"

#include <string.h>

#define MAX_QUEUED 64

static void *work(void *arg)
{
	struct retirer *retirer = arg;
	pthread_mutex_lock(&retirer->lock);
	while (retirer->queue.count) {
		struct subject *subject = retirer->queue.items[0];
		pthread_mutex_unlock(&retirer->lock);
		subject_retire(subject);
		pthread_mutex_lock(&retirer->lock);
		memmove(retirer->queue.items, retirer->queue.items + 1, --retirer->queue.count * sizeof(void *));
		pthread_cond_signal(&retirer->progress);
	}
	retirer->is_working = false;
	pthread_mutex_unlock(&retirer->lock);
	return NULL;
}

static void join(struct retirer *retirer)
{
	if (retirer->must_join)
		pthread_join(retirer->thread, NULL);
	retirer->must_join = false;
}

void retirer_add(struct retirer *retirer, struct subject *subject)
{
	pthread_mutex_lock(&retirer->lock);
	while (retirer->queue.count >= MAX_QUEUED)
		pthread_cond_wait(&retirer->progress, &retirer->lock);
	list_push(&retirer->queue, subject);
	bool was_working = retirer->is_working;
	retirer->is_working = true;
	pthread_mutex_unlock(&retirer->lock);
	if (was_working)
		return;
	join(retirer);
	retirer->must_join = pthread_create(&retirer->thread, NULL, work, retirer) == 0;
	if (!retirer->must_join)
		work(retirer);
}

void retirer_finish(struct retirer *retirer)
{
	join(retirer);
	list_free(&retirer->queue);
}
