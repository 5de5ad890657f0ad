// state.h: what a profile knows of a stack beside its frames: the state that the thread was in, and what was measured.
#pragma once

#include "profile/frames.h"
#include "profile/stats.h"

// A wait is short, and a turn of an event loop is long, from these lengths.
#define SHORT_WAIT_SECONDS 0.02
#define LONG_TURN_SECONDS 0.05

enum stack_trait {
	TRAIT_WAITING = 1 << 0,
	TRAIT_HOLDS_GIL = 1 << 1,
	TRAIT_COLLECTING = 1 << 2,
	TRAIT_APART = 1 << 3, // running in a Python process, with no frame of a runtime or of the code that it runs
	TRAIT_TASK = 1 << 4,  // of an asyncio task or a greenlet, and not of a thread
};

// Stacks with equal frames are kept apart if their states differ.
struct stack_state {
	unsigned traits;     // enum stack_trait
	enum category code;  // what runs innermost, hidden frames included
	enum mf_cause cause; // of a wait
	const char *awaited; // as in struct mf_thread; may be NULL
};

struct measures {
	uint64_t count;		     // of samples, each of which stands for one tick
	uint64_t looks;		     // how often the stack was really seen; one look can count for many ticks
	uint64_t troubles[TROUBLES]; // in the stack's samples, or right after them
	uint64_t in_short_waits;     // samples of a wait that had not lasted SHORT_WAIT_SECONDS yet
	uint64_t in_long_turns;	     // samples of a turn that had lasted LONG_TURN_SECONDS
	double longest_wait, longest_turn, longest_collection; // in seconds; see struct mf_thread
	uint64_t base_count;				       // in a comparison: the base's samples
};

int state_compare(const struct stack_state *a, const struct stack_state *b);
void measures_add(struct measures *sum, const struct measures *more);
