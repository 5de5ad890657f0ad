// feed.h: follows a file to which a JIT appends its announcements. A format is a small table.
#pragma once

#include "base/notices.h"
#include "jit/layer.h"
#include "target/target.h"

#include <limits.h>

struct mf_feed;

struct mf_feed_format {
	size_t state_size;
	// Gives a descriptor, or -1 and errno; ENOENT if the target has no such file. Fills in `path` for notices.
	int (*open)(struct mf_target *target, pid_t inner_pid, char path[PATH_MAX]);
	// Consumes the whole records at the front of `bytes`, and gives their size.
	size_t (*parse)(struct mf_feed *feed, const unsigned char *bytes, size_t size);
	// Frees what the state holds. May be NULL.
	void (*release)(void *state);
};

extern const struct mf_feed_format mf_perf_map_format, mf_jitdump_format;

// A larger record is never given to a format in one piece.
#define MF_MAX_FEED_RECORD (64 * MF_MIB)

struct mf_feed {
	const struct mf_feed_format *format;
	struct mf_target *target;
	struct mf_notices *notices;
	struct mf_jit_layer layer;
	void *state;  // the format's; zeroed whenever the file starts anew
	bool damaged; // set by the format: nothing more can be read

	int fd; // -1 while there is no file to believe
	char path[PATH_MAX];
	pid_t inner_pid;
	uint64_t open_rests_until;
	uint64_t offset, fingerprint;		// how far the file was read, and a hash of that part
	uint64_t stale_size, stale_fingerprint; // what an earlier process left in the file
	MF_VEC(unsigned char) buffer;
};

void mf_feed_init(struct mf_feed *feed, const struct mf_feed_format *format, struct mf_target *target,
		  struct mf_notices *notices, uint64_t *serial);
void mf_feed_deinit(struct mf_feed *feed);
// Reads what was added. Starts again if the file was rewritten or replaced.
void mf_feed_catch_up(struct mf_feed *feed);
