// snapshot.h: the target's memory at one instant.
//
// While it is open, a read of something not yet copied goes through to the target, so the thread
// must be holding still. Once it is closed, such a read fails and sets `missed`. A zeroed snapshot
// is valid, and its buffers are reused from one instant to the next.
#pragma once

#include "base/map.h"
#include "target/target.h"

// The pages that recent snapshots used, which the next one fetches in a single system call.
struct mf_forecast_page {
	uint64_t address;
	unsigned idle; // snapshots since it was last used
};
struct mf_forecast {
	MF_VEC(struct mf_forecast_page) pages; // by address
};

// A stretch of stack in one piece.
struct mf_window {
	struct mf_span span;
	unsigned char *bytes; // of span.start
	MF_VEC(unsigned char) storage;
};

struct mf_snapshot_page;

struct mf_snapshot {
	struct mf_target *target;
	bool open, missed;
	uint64_t missed_stack; // the first word of a stack that was missed; 0 if none
	unsigned fetches;      // how often it has gone to the target
	MF_VEC(struct mf_window) windows;
	size_t windows_used;
	MF_VEC(struct mf_snapshot_page *) pages;
	size_t pages_used;
	struct mf_map page_by_address;
	MF_VEC(struct mf_read) reads;
};

// Forgets the last instant, and does what can be done before the thread is held. `forecast` may be NULL.
void mf_snapshot_prepare(struct mf_snapshot *snapshot, struct mf_target *target, const struct mf_forecast *forecast);
// Copies the forecast pages, and `stack` with its red zone unless that is empty.
void mf_snapshot_open(struct mf_snapshot *snapshot, struct mf_span stack);
// For memory that need not be of one instant: forgets all, and reads through from now on.
void mf_snapshot_renew(struct mf_snapshot *snapshot, struct mf_target *target);
// Copies one more stretch of stack.
void mf_snapshot_add_stack(struct mf_snapshot *snapshot, struct mf_span stack);
void mf_snapshot_update_forecast(const struct mf_snapshot *snapshot, struct mf_forecast *forecast);
void mf_snapshot_free(struct mf_snapshot *snapshot);

// Fills all of `buffer` or fails. With a NULL buffer it only sees to it that the bytes are copied.
bool mf_snapshot_read(struct mf_snapshot *snapshot, uint64_t address, void *buffer, size_t size);
bool mf_snapshot_equals(struct mf_snapshot *snapshot, uint64_t address, const void *bytes, size_t size);

static inline bool mf_snapshot_word(struct mf_snapshot *snapshot, uint64_t address, uint64_t *ret)
{
	return mf_snapshot_read(snapshot, address, ret, sizeof *ret);
}

// 0 also if it cannot be read.
static inline uint64_t mf_snapshot_word_or_zero(struct mf_snapshot *snapshot, uint64_t address)
{
	uint64_t word;
	return mf_snapshot_word(snapshot, address, &word) ? word : 0;
}

// How much to copy of a stack whose top is not known.
struct mf_span mf_stack_extent(const struct mf_target *target, uint64_t sp);
bool mf_snapshot_stack_word_slow(struct mf_snapshot *snapshot, uint64_t address, uint64_t *ret);

// Like mf_snapshot_word, but a miss copies a whole window, since the callers' frames will follow.
static inline bool mf_snapshot_stack_word(struct mf_snapshot *snapshot, uint64_t address, uint64_t *ret)
{
	const struct mf_window *first = snapshot->windows.items;
	if (snapshot->windows_used && mf_span_holds(first->span, address) && first->span.end - address >= MF_WORD) {
		*ret = mf_load_word(first->bytes + (address - first->span.start));
		return true;
	}
	return mf_snapshot_stack_word_slow(snapshot, address, ret);
}
