// calls.h: which call of a native library a pool's worker is working for. docs/workers.md has the rules.
//
// A *call* is a Python stack at one instruction, below which native libraries were seen to run. So once a whole stack
// has shown a call, the Python frames alone tell that a thread is in it.
#pragma once

#include "stack/functions.h"

// Where a thread is in its Python code. Zeroed, it is in no call.
struct mf_whereabouts {
	uint64_t frames;      // a hash of the Python frames' functions and lines
	uint64_t instruction; // 0 if the runtime does not tell
};

// What a thread does in the kernel.
enum mf_errand {
	MF_ERRAND_NONE,	   // or any that is work
	MF_ERRAND_AWAITS,  // another thread: it waits for a futex, or yields its CPU
	MF_ERRAND_DORMANT, // it is blocked for anything else, such as the time or a socket
};

// A sample of a thread that has no Python frames.
struct mf_worker {
	struct mf_function pool; // its thread's outermost function
	struct mf_functions functions;
};

// A library that runs code of the library that called it, as OpenMP's runtime does with a parallel region.
struct mf_callback {
	const struct mf_file *host, *guest;
	bool has_follower; // of a led team: a thread that the host has started was seen to run the guest
};

struct mf_callbacks {
	MF_VEC(struct mf_callback) list;
};

struct mf_call;

// A zeroed one is valid.
struct mf_calls {
	struct mf_map by_whereabouts, latest_by_instruction;
	struct mf_functions seen;      // of the stack under way
	struct mf_callbacks led_teams; // seen in a thread that the guest has started, which leads the team
};

struct mf_whereabouts mf_whereabouts_of(const struct mf_sites *sites, const struct mf_stack *stack);
// From a stack that has Python frames, and as many native ones as could be had.
void mf_calls_learn(struct mf_calls *calls, const struct mf_sites *sites, const struct mf_stack *stack,
		    enum mf_errand errand);
void mf_calls_learn_of_worker(struct mf_calls *calls, const struct mf_worker *worker);
void mf_calls_free(struct mf_calls *calls);

// The verdict on one worker's sample, as the threads are considered. It starts zeroed.
struct mf_verdict {
	const struct mf_call *cause; // valid until the next mf_calls_learn
	uint64_t frames;	     // of the threads that could be the cause
	bool is_in_doubt;
};

// Whether a thread that is there could be the cause.
bool mf_calls_could_cause(const struct mf_calls *calls, struct mf_whereabouts where, const struct mf_worker *worker);
// For a thread that was there at the worker's instant.
void mf_calls_consider(struct mf_calls *calls, struct mf_whereabouts where, const struct mf_worker *worker,
		       struct mf_verdict *verdict);
bool mf_call_mostly_blocks(const struct mf_call *call);
// Puts the worker's frames under a marker, and that under the call's innermost Python frame.
void mf_call_adopt(const struct mf_call *call, struct mf_sites *sites, struct mf_stack *worker);
