#include "jit/log.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_BUFFER_SIZE (128 * MF_KIB)
#define FINGERPRINT_REACH MF_KIB
// File times come from a clock that lags by up to a scheduler tick.
#define FILE_CLOCK_LAG (10 * MF_MILLISECOND)

void mf_log_init(struct mf_log *log, const struct mf_log_format *format, struct mf_target *target,
		 struct mf_notices *notices, uint64_t *serial)
{
	*log = (struct mf_log){ .format = format, .target = target, .notices = notices, .fd = -1 };
	mf_layer_init(&log->layer, serial);
}

static void start_anew(struct mf_log *log)
{
	if (log->state && log->format->release)
		log->format->release(log->state);
	free(log->state);
	log->state = NULL;
	log->damaged = false;
	log->offset = 0;
	mf_layer_clear(&log->layer);
}

void mf_log_deinit(struct mf_log *log)
{
	start_anew(log);
	mf_vec_free(&log->buffer);
	if (log->fd >= 0)
		close(log->fd);
}

// Of both ends of the first `size` bytes. The JVM rewrites its map in place, and may leave it no shorter.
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
static const char *find_objection(struct mf_log *log, int fd, const struct stat *status)
{
	struct mf_identity identity;
	if (!log->target->ops->identify(log->target, &identity))
		return "the process cannot be identified";
	bool is_owner = false;
	for (size_t i = 0; i < MF_ID_KINDS; i++)
		is_owner |= status->st_uid == identity.uid[i];
	if (!is_owner)
		return "it belongs to another user than the process";
	if (mf_nanoseconds(status->st_mtim) + FILE_CLOCK_LAG >= identity.started_at)
		return NULL;
	log->stale_size = (uint64_t)status->st_size;
	log->stale_fingerprint = fingerprint(fd, log->stale_size);
	return "it is older than the process, so an earlier one with the same pid left it";
}

static bool is_open_already(const struct mf_log *log, const struct stat *status)
{
	struct stat current;
	return log->fd >= 0 && fstat(log->fd, &current) == 0 && current.st_dev == status->st_dev &&
	       current.st_ino == status->st_ino;
}

// A file that was deleted stays open, as its writer may go on.
static void find_file(struct mf_log *log)
{
	struct mf_identity identity;
	if (!log->inner_pid && log->target->ops->identify(log->target, &identity))
		log->inner_pid = identity.inner_pid;
	if (!log->inner_pid)
		return;
	int fd = log->format->open(log->target, log->inner_pid, log->path);
	if (fd < 0) {
		if (errno != ENOENT && log->fd < 0)
			mf_notice(log->notices, "%s is not used: %s", log->path,
				  errno == EINVAL ? "it is not a regular file" : strerror(errno));
		return;
	}
	struct stat status;
	bool is_new = fstat(fd, &status) == 0 && !is_open_already(log, &status);
	const char *objection = is_new ? find_objection(log, fd, &status) : NULL;
	if (objection)
		mf_notice(log->notices, "%s is not used: %s", log->path, objection);
	if (!is_new || objection) {
		close(fd);
		return;
	}
	if (log->fd >= 0)
		close(log->fd);
	log->fd = fd;
	start_anew(log);
	// CPython appends to what it finds.
	if (log->stale_size && fingerprint(fd, log->stale_size) == log->stale_fingerprint) {
		log->offset = log->stale_size;
		log->fingerprint = log->stale_fingerprint;
	}
}

static void read_up_to(struct mf_log *log, uint64_t size)
{
	if (!log->state)
		log->state = calloc(1, log->format->state_size);
	size_t room = FIRST_BUFFER_SIZE;
	while (log->state && log->offset < size && !log->damaged && mf_vec_reserve(&log->buffer, room)) {
		ssize_t length = pread(log->fd, log->buffer.items, room, (off_t)log->offset);
		size_t taken = length > 0 ? log->format->parse(log, log->buffer.items, (size_t)length) : 0;
		log->offset += taken;
		if (!taken && (length < (ssize_t)room || room >= MF_MAX_LOG_RECORD))
			break;
		room *= taken ? 1 : 2;
	}
	if (room > FIRST_BUFFER_SIZE)
		mf_vec_free(&log->buffer);
	log->fingerprint = fingerprint(log->fd, log->offset);
}

void mf_log_catch_up(struct mf_log *log)
{
	struct stat status;
	uint64_t start = mf_now();
	bool was_unlinked = log->fd >= 0 && fstat(log->fd, &status) == 0 && !status.st_nlink;
	if (start >= log->open_rests_until || was_unlinked) {
		find_file(log);
		log->open_rests_until = mf_rest_until(start);
	}
	if (log->fd < 0 || fstat(log->fd, &status) != 0)
		return;
	if (log->offset && fingerprint(log->fd, log->offset) != log->fingerprint)
		start_anew(log);
	if ((uint64_t)status.st_size > log->offset)
		read_up_to(log, (uint64_t)status.st_size);
}
