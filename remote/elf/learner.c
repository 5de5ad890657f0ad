#include "elf/learner.h"

#include "base/quiet_thread.h"
#include "elf/module.h"
#include "elf/symbol_search.h"

#include <unistd.h>

// The symbols of less code are searched in under a millisecond.
#define LARGE_CODE (4 * MF_MIB)

static void learn(struct mf_learner *learner, struct mf_lesson lesson)
{
	struct mf_image image;
	if (!mf_image_open_fd(&image, lesson.fd))
		return;
	struct mf_share *share = mf_share_get(learner->shares, &mf_symbol_search_kind, &image, NULL);
	if (share) {
		mf_symbol_search_run(mf_share_lock(share), &image, lesson.names, &learner->must_stop);
		mf_share_unlock(share);
	}
	mf_share_release(share);
	mf_image_close(&image);
}

static void *work(void *arg)
{
	struct mf_learner *learner = arg;
	pthread_mutex_lock(&learner->lock);
	while (learner->queued && !learner->must_stop) {
		struct mf_lesson lesson = learner->queue[--learner->queued];
		pthread_mutex_unlock(&learner->lock);
		learn(learner, lesson);
		pthread_mutex_lock(&learner->lock);
	}
	learner->is_working = false;
	pthread_mutex_unlock(&learner->lock);
	return NULL;
}

static void drop_queue(struct mf_learner *learner)
{
	while (learner->queued)
		close(learner->queue[--learner->queued].fd);
}

static void start_thread(struct mf_learner *learner)
{
	if (learner->must_join)
		pthread_join(learner->thread, NULL);
	learner->is_working = learner->must_join = mf_start_quiet_thread(&learner->thread, NULL, work, learner) == 0;
	if (!learner->is_working)
		drop_queue(learner);
}

void mf_learner_seek_symbols(struct mf_learner *learner, struct mf_modules *modules, const char *const *names)
{
	pthread_mutex_lock(&learner->lock);
	MF_EACH(mapped, &modules->mapped) {
		const struct mf_mapping *mapping = &mapped->module->mapping;
		uint64_t identity[] = { mapping->device, mapping->inode };
		uint64_t key = mf_hash_bytes(identity, sizeof identity);
		if (mf_span_size(mapping->span) < LARGE_CODE || learner->queued == MF_MAX_LESSONS ||
		    mf_map_get(&learner->files_met, key) || !mf_map_put(&learner->files_met, key, learner))
			continue;
		int fd = modules->target->ops->open_mapped_file(modules->target, mapping);
		if (fd >= 0)
			learner->queue[learner->queued++] = (struct mf_lesson){ fd, names };
	}
	if (learner->queued && !learner->is_working)
		start_thread(learner);
	pthread_mutex_unlock(&learner->lock);
}

void mf_learner_wait(struct mf_learner *learner)
{
	pthread_mutex_lock(&learner->lock);
	bool must_join = learner->must_join;
	pthread_t thread = learner->thread;
	learner->must_join = false;
	pthread_mutex_unlock(&learner->lock);
	if (must_join)
		pthread_join(thread, NULL);
}

void mf_learner_free(struct mf_learner *learner)
{
	learner->must_stop = true;
	mf_learner_wait(learner);
	drop_queue(learner);
	mf_map_free(&learner->files_met, NULL);
}
