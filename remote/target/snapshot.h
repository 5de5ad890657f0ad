// snapshot.h: the target's memory at one instant.
//
// A snapshot is planned, opened while the thread holds still, and closed when the thread runs on. Its state decides
// what becomes of a read of memory that it has not copied yet. A zeroed snapshot is closed and empty, and a snapshot's
// buffers are reused from one instant to the next.
#pragma once

#include "base/map.h"
#include "target/target.h"

// The forecast: the pages that recent snapshots used, which the next snapshot fetches in a single system call.
struct mf_forecast_page {
	uint64_t address;
	unsigned idle; // snapshots since the page was last used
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

// Bytes that the kernel has copied.
struct mf_given {
	struct mf_span span;
	const unsigned char *bytes;
};

// What a runtime's plan has found.
struct mf_plan_mark {
	uint64_t address;
	unsigned owner; // tells one runtime's marks from another's
};

struct mf_snapshot_page;

enum mf_snapshot_state {
	MF_SNAPSHOT_CLOSED,  // a read of uncopied memory fails, and is recorded as a miss
	MF_SNAPSHOT_PLANNED, // nothing is copied yet, and any read is a bug
	MF_SNAPSHOT_OPEN,    // such memory is fetched from the target, whose thread must be holding still
	MF_SNAPSHOT_CACHE,   // such memory is fetched from the running target, so pages may differ in age
};

// A read that failed only because the snapshot was closed.
struct mf_miss {
	uint64_t address;
	bool is_stack;
};

// Later misses are only counted. A walk mostly ends at its first miss.
#define MF_MAX_RECORDED_MISSES 16

typedef MF_VEC(struct mf_span) mf_trail;

struct mf_snapshot {
	struct mf_target *target;
	enum mf_snapshot_state state;
	size_t miss_count; // compare before and after some reads, to learn whether any read missed
	struct mf_miss misses[MF_MAX_RECORDED_MISSES];
	unsigned fetches; // how often the snapshot has read from the target
	MF_VEC(struct mf_window) windows;
	size_t windows_used;
	MF_VEC(struct mf_snapshot_page *) pages;
	size_t pages_used;
	struct mf_map page_by_address;
	MF_VEC(struct mf_read) reads;
	mf_trail *trail; // if set, it gets what mf_snapshot_read has read; see recheck.h

	// Only in a snapshot that the kernel took. That is closed from the start, and may be milliseconds old.
	uint64_t taken_at; // 0 in any other
	MF_VEC(struct mf_given) given;
	MF_VEC(struct mf_plan_mark) marks;
};

// Forgets the last instant, and does what can be done before the thread is held. `forecast` may be NULL.
void mf_snapshot_plan(struct mf_snapshot *snapshot, struct mf_target *target, const struct mf_forecast *forecast);
// Copies the forecast pages and, unless `stack` is empty, that stack with its red zone.
void mf_snapshot_open(struct mf_snapshot *snapshot, struct mf_span stack);
// Call this before the thread runs on.
void mf_snapshot_close(struct mf_snapshot *snapshot);
// For memory that need not be of one instant: forgets all, and caches the target's present memory from now on.
void mf_snapshot_cache_present(struct mf_snapshot *snapshot, struct mf_target *target);
// Starts such a cache with the forecast pages, in one system call.
void mf_snapshot_cache_forecast(struct mf_snapshot *snapshot, struct mf_target *target,
				const struct mf_forecast *forecast);
// Copies one more stretch of stack.
void mf_snapshot_add_window(struct mf_snapshot *snapshot, struct mf_span stack);
// For a planned snapshot that is filled from outside. Adjoining stretches become one window.
void mf_snapshot_give_stack(struct mf_snapshot *snapshot, struct mf_given stack);
// Closes such a snapshot once `given` is complete, in any order.
void mf_snapshot_close_given(struct mf_snapshot *snapshot, uint64_t taken_at);
// The forecast becomes the pages that were lately used, and the pages that were missed.
void mf_snapshot_update_forecast(const struct mf_snapshot *snapshot, struct mf_forecast *forecast);
// The bytes that it has fetched.
size_t mf_snapshot_size(const struct mf_snapshot *snapshot);
void mf_snapshot_free(struct mf_snapshot *snapshot);

static inline bool mf_snapshot_reads_through(const struct mf_snapshot *snapshot)
{
	return snapshot->state == MF_SNAPSHOT_OPEN || snapshot->state == MF_SNAPSHOT_CACHE;
}

// For reads that only tried a guess: goes back to an earlier `miss_count`.
static inline void mf_snapshot_forget_misses(struct mf_snapshot *snapshot, size_t earlier_count)
{
	snapshot->miss_count = earlier_count;
}

// The kernel's copy cannot bring pages in, so this reads those that were missed since an earlier `miss_count`.
void mf_snapshot_page_in_misses(const struct mf_snapshot *snapshot, size_t earlier_count);

// The address of the first stack word that was missed; 0 if none was.
uint64_t mf_snapshot_missed_stack(const struct mf_snapshot *snapshot);

// Fills all of `buffer` or fails. With a NULL buffer, only makes sure that the snapshot holds the bytes.
bool mf_snapshot_read(struct mf_snapshot *snapshot, uint64_t address, void *buffer, size_t size);
bool mf_snapshot_equals(struct mf_snapshot *snapshot, uint64_t address, const void *bytes, size_t size);

static inline bool mf_snapshot_word(struct mf_snapshot *snapshot, uint64_t address, uint64_t *ret)
{
	return mf_snapshot_read(snapshot, address, ret, sizeof *ret);
}

// For a pointer whose absence means the same as NULL. A read that a closed snapshot missed still counts as a miss.
static inline uint64_t mf_snapshot_word_or_zero(struct mf_snapshot *snapshot, uint64_t address)
{
	uint64_t word;
	return mf_snapshot_word(snapshot, address, &word) ? word : 0;
}

// How much to copy of a stack whose top is not known.
struct mf_span mf_stack_extent(const struct mf_target *target, uint64_t sp);
bool mf_snapshot_stack_word_slow(struct mf_snapshot *snapshot, uint64_t address, uint64_t *ret);

// Like mf_snapshot_word, but a word outside the windows fetches a whole new window, since the
// callers' frames will follow.
static inline bool mf_snapshot_stack_word(struct mf_snapshot *snapshot, uint64_t address, uint64_t *ret)
{
	const struct mf_window *first = snapshot->windows.items;
	if (snapshot->windows_used && mf_span_holds(first->span, address) && first->span.end - address >= MF_WORD) {
		*ret = mf_load_word(first->bytes + (address - first->span.start));
		return true;
	}
	return mf_snapshot_stack_word_slow(snapshot, address, ret);
}
