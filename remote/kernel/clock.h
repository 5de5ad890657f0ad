// clock.h: a timer on each CPU that runs the BPF program. A timer for each thread would have to be set anew at every
// context switch, which slows a chatty program by a third.
#pragma once

#include "base/error.h"
#include "base/vec.h"

// Chooses the periods. A fixed one would meet periodic work at the same phase again and again.
struct mf_pace {
	double rate;
	uint64_t period, since; // in nanoseconds
	double owed;		// ticks that the periods so far have fallen short of the rate
	unsigned short random_state[3];
};

void mf_pace_start(struct mf_pace *pace, double rate, uint64_t now);
// True if the timers should start again now, with a new `period`.
bool mf_pace_advance(struct mf_pace *pace, uint64_t now);

// A zeroed clock has no timers.
struct mf_clock {
	MF_VEC(int) timers;
	struct mf_pace pace;
	size_t users;
};

// Whether the kernel would leave ticks out, without a word. It lowers its limit by itself on some machines.
bool mf_clock_would_be_throttled(double rate);
// Call mf_clock_close afterwards, whatever the result.
struct mf_error *mf_clock_open(struct mf_clock *clock, int program, double rate);
// The timers interrupt other programs too, so they tick only while the clock has users.
void mf_clock_add_user(struct mf_clock *clock);
void mf_clock_remove_user(struct mf_clock *clock);
// Call it often.
void mf_clock_vary(struct mf_clock *clock);
void mf_clock_close(struct mf_clock *clock);
