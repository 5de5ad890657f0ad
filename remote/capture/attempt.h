// attempt.h: one attempt at a thread's stack: an instant, and the way in which it was captured.
#pragma once

#include "capture/common_pages.h"
#include "capture/policy.h"
#include "capture/thread.h"
#include "instant/instant.h"
#include "kernel/callers.h"
#include "kernel/copier.h"

// A zeroed one is valid, and its storage is reused.
struct mf_attempt {
	struct mf_tracked_thread *thread;
	enum mf_way way;
	struct mf_instant instant;
	mf_doubts doubts; // at first those of the way itself
	// For a thread's first attempt through /proc: whether a stop may follow, and whether the copy was given up for
	// one.
	bool may_await_stop, awaits_stop;
};

// For by_kernel.h.
struct mf_kernel_way {
	struct mf_copier *copier; // NULL if the process was given none
	struct mf_client *client;
	bool wants_clock, is_ready;
	struct mf_hints hints; // of all threads
	struct mf_caller_list callers;
	// What the last order was made for.
	struct mf_caller_list callers_ordered;
	struct mf_memo memo;
	uint64_t program_started_at;
	unsigned runtimes_generation;
	size_t headers_ordered;
	uint32_t flags;
};

// What the ways of capturing share, for one process.
struct mf_capture {
	struct mf_program *program;
	struct mf_attempt attempt; // for a thread that is read by itself
	struct mf_kernel_way kernel;
	struct mf_stack second_glimpse;
	struct mf_common_pages common_pages;
	uint64_t longest_stop;					    // since mf_warn_of_quota
	bool knows_of_quota, knows_of_hidden_waits, knows_of_rival; // the user has had the notice

	// For care.h.
	struct mf_map call_sites;
	struct mf_tids running_python;
	uint64_t watches_paid_at;

	// Of the round under way; see struct mf_sample.
	MF_VEC(uint64_t) stop_ns;
	uint64_t kernel_wait_ns;
	size_t running;

	// Since the handle was opened, for the log.
	uint64_t attempts_by_way[MF_WAYS];
	uint64_t attempts_by_doubt[MF_MAX_DOUBTS];
};

void mf_capture_begin_round(struct mf_capture *capture);
void mf_capture_log_totals(const struct mf_capture *capture, struct mf_log *log);
void mf_capture_free(struct mf_capture *capture);

// Before the thread is held.
void mf_attempt_plan(struct mf_capture *capture, struct mf_attempt *attempt, struct mf_tracked_thread *thread);
// Says where the thread is.
void mf_attempt_begin(struct mf_attempt *attempt, enum mf_way way, const struct mf_position *position,
		      enum mf_thread_state state);
// Once the thread holds still: says where it is, and copies its stack. The way goes on from there; see instant.h.
void mf_attempt_begin_copy(struct mf_capture *capture, struct mf_attempt *attempt, enum mf_way way,
			   const struct mf_position *position, enum mf_thread_state state);
// For a way that reads a thread which nothing holds: whether the thread has been on a CPU since the last look.
bool mf_attempt_thread_has_run(struct mf_capture *capture, const struct mf_attempt *attempt);
// Once the thread may run again: makes its stack, and asks the way's policy about the doubts. `number` counts the
// attempts before this one. After MF_DROP the thread's stack is one gap, which names the doubt.
enum mf_decision mf_attempt_judge(struct mf_capture *capture, struct mf_attempt *attempt, int number, bool may_stop);
