#include "jit/feed.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_BUFFER_SIZE (128 * MF_KIB)
#define FINGERPRINT_REACH MF_KIB
// File times come from a clock that lags by up to a scheduler tick.
#define FILE_CLOCK_LAG (10 * MF_MILLISECOND)

void mf_feed_init(struct mf_feed *feed, const struct mf_feed_format *format, struct mf_target *target,
		  struct mf_notices *notices, uint64_t *serial)
{
	*feed = (struct mf_feed){ .format = format, .target = target, .notices = notices, .fd = -1 };
	mf_layer_init(&feed->layer, serial);
}

static void start_anew(struct mf_feed *feed)
{
	if (feed->state && feed->format->release)
		feed->format->release(feed->state);
	free(feed->state);
	feed->state = NULL;
	feed->damaged = false;
	feed->offset = 0;
	mf_layer_clear(&feed->layer);
}

void mf_feed_deinit(struct mf_feed *feed)
{
	start_anew(feed);
	mf_vec_free(&feed->buffer);
	if (feed->fd >= 0)
		close(feed->fd);
}

// A hash of both ends of the first `size` bytes. The JVM rewrites its map in place, and may leave it no shorter.
static uint64_t fingerprint(int fd, uint64_t size)
{
	unsigned char ends[2 * FINGERPRINT_REACH];
	size_t reach = MF_MIN(size, FINGERPRINT_REACH);
	if (pread(fd, ends, reach, 0) != (ssize_t)reach ||
	    pread(fd, ends + reach, reach, (off_t)(size - reach)) != (ssize_t)reach)
		return 0;
	return mf_hash_bytes(ends, 2 * reach);
}

// Why the file is not the target's; NULL if it is.
static const char *find_objection(struct mf_feed *feed, int fd, const struct stat *status)
{
	struct mf_identity identity;
	if (!feed->target->ops->identify(feed->target, &identity))
		return "the process cannot be identified";
	bool is_owner = false;
	for (size_t i = 0; i < MF_ID_KINDS; i++)
		is_owner |= status->st_uid == identity.uid[i];
	if (!is_owner)
		return "it belongs to another user than the process";
	if (mf_nanoseconds(status->st_mtim) + FILE_CLOCK_LAG >= identity.started_at)
		return NULL;
	feed->stale_size = (uint64_t)status->st_size;
	feed->stale_fingerprint = fingerprint(fd, feed->stale_size);
	return "it is older than the process, so an earlier one with the same pid left it";
}

static bool is_open_already(const struct mf_feed *feed, const struct stat *status)
{
	struct stat current;
	return feed->fd >= 0 && fstat(feed->fd, &current) == 0 && current.st_dev == status->st_dev &&
	       current.st_ino == status->st_ino;
}

// A file that was deleted stays open, as its writer may go on.
static void find_file(struct mf_feed *feed)
{
	struct mf_identity identity;
	if (!feed->inner_pid && feed->target->ops->identify(feed->target, &identity))
		feed->inner_pid = identity.inner_pid;
	if (!feed->inner_pid)
		return;
	int fd = feed->format->open(feed->target, feed->inner_pid, feed->path);
	if (fd < 0) {
		// With an errno of 0, the target has given a notice of its own.
		if (errno && errno != ENOENT && feed->fd < 0)
			mf_notice(feed->notices, "%s is not used: %s", feed->path,
				  errno == EINVAL ? "it is not a regular file" : strerror(errno));
		return;
	}
	struct stat status;
	bool is_new = fstat(fd, &status) == 0 && !is_open_already(feed, &status);
	const char *objection = is_new ? find_objection(feed, fd, &status) : NULL;
	if (objection)
		mf_notice(feed->notices, "%s is not used: %s", feed->path, objection);
	if (!is_new || objection) {
		close(fd);
		return;
	}
	if (feed->fd >= 0)
		close(feed->fd);
	feed->fd = fd;
	mf_log(&feed->notices->log, "generated code is announced in %s", feed->path);
	start_anew(feed);
	// CPython appends to the file that an earlier process left, so the old part is skipped.
	if (feed->stale_size && fingerprint(fd, feed->stale_size) == feed->stale_fingerprint) {
		feed->offset = feed->stale_size;
		feed->fingerprint = feed->stale_fingerprint;
	}
}

static void read_up_to(struct mf_feed *feed, uint64_t size)
{
	if (!feed->state)
		feed->state = mf_calloc(1, feed->format->state_size);
	bool had_forgotten = feed->layer.has_forgotten;
	size_t room = FIRST_BUFFER_SIZE;
	while (feed->state && feed->offset < size && !feed->damaged && mf_vec_reserve(&feed->buffer, room)) {
		ssize_t length = pread(feed->fd, feed->buffer.items, room, (off_t)feed->offset);
		size_t taken = length > 0 ? feed->format->parse(feed, feed->buffer.items, (size_t)length) : 0;
		feed->offset += taken;
		if (!taken && (length < (ssize_t)room || room >= MF_MAX_FEED_RECORD))
			break;
		room *= taken ? 1 : 2;
	}
	if (feed->layer.has_forgotten && !had_forgotten)
		mf_notice(
			feed->notices,
			"%s lists more code than fits in our %zu MB, so the code that was unused the longest has no name",
			feed->path, MF_MAX_LAYER_SIZE / MF_MIB);
	if (room > FIRST_BUFFER_SIZE)
		mf_vec_free(&feed->buffer);
	feed->fingerprint = fingerprint(feed->fd, feed->offset);
}

void mf_feed_catch_up(struct mf_feed *feed)
{
	struct stat status;
	uint64_t start = mf_now();
	bool was_unlinked = feed->fd >= 0 && fstat(feed->fd, &status) == 0 && !status.st_nlink;
	if (start >= feed->open_rests_until || was_unlinked) {
		find_file(feed);
		feed->open_rests_until = mf_rest_until(start);
	}
	if (feed->fd < 0 || fstat(feed->fd, &status) != 0)
		return;
	if (feed->offset && fingerprint(feed->fd, feed->offset) != feed->fingerprint)
		start_anew(feed);
	if ((uint64_t)status.st_size > feed->offset)
		read_up_to(feed, (uint64_t)status.st_size);
}
