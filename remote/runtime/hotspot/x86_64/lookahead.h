// lookahead.h: runs the JVM's code on from a frame's pc, on paper, to learn what it will do to the stack.
//
// The JVM's code has no unwind information, and a frame has its stated size only at calls and safepoints. Elsewhere the
// code itself tells: every path from one pc leaves the stack alike, so any path will do that comes to such a point, or
// that leaves the code. Only what moves the stack pointer or a return address is followed. Any other result is unknown.
#pragma once

#include "jit/unwind_hooks.h"

#define MF_LOOKAHEAD_STORES 96
#define MF_LOOKAHEAD_BRANCH_BITS 2048
#define MF_LOOKAHEAD_CODE_SIZE 256

enum mf_sight {
	MF_SIGHT_NOTHING,
	MF_SIGHT_PUSH,	    // of a register
	MF_SIGHT_CALL,	    // it has returned, and left the stack as it was
	MF_SIGHT_LEAVE,	    // about to be run
	MF_SIGHT_STEADY,    // the sp has not moved for as long as no prologue, epilogue or saving of registers takes
	MF_SIGHT_RETURN,    // this and the rest end the path, and the registers are as before the instruction
	MF_SIGHT_JUMP_AWAY, // to `destination`, which is outside the code
	MF_SIGHT_REGISTER_JUMP, // likewise, or it is 0
	MF_SIGHT_TABLE_JUMP,
	MF_SIGHT_LOST,
};

struct mf_maybe_word {
	uint64_t value;
	bool is_known;
};

struct mf_lookahead {
	const struct mf_frame_step *step;
	struct mf_span code;
	size_t steps_left;

	struct mf_lookahead_path {
		struct mf_registers registers;
		uint64_t destination;
		uint64_t last_popped[2]; // since the last push, the latest first; 0 if not known
		bool has_made_frame;	 // by `mov %rsp,%rbp`
		bool is_at_leave;
		unsigned steady_steps;
		size_t store_count;
	} path;
	struct mf_lookahead_store {
		uint64_t address;
		struct mf_maybe_word word;
	} stores[MF_LOOKAHEAD_STORES];

	// A bit for each hash of a branch's address. A branch is taken every other time, which leads out of any loop.
	uint8_t branches[MF_LOOKAHEAD_BRANCH_BITS / 8];
	struct mf_span fetched;
	unsigned char bytes[MF_LOOKAHEAD_CODE_SIZE];
};

// Starts at the step's registers. After `steps` instructions, all that is seen is MF_SIGHT_LOST.
void mf_lookahead_start(struct mf_lookahead *ahead, const struct mf_frame_step *step, struct mf_span code,
			size_t steps);
// For reading the stack as it is, with no code to run.
static inline void mf_lookahead_stay(struct mf_lookahead *ahead, const struct mf_frame_step *step)
{
	mf_lookahead_start(ahead, step, (struct mf_span){ 0 }, 0);
}

// Runs on until there is something to see.
enum mf_sight mf_lookahead_next(struct mf_lookahead *ahead);
// A word of the stack, as it would be by now.
struct mf_maybe_word mf_lookahead_word(const struct mf_lookahead *ahead, uint64_t address);
