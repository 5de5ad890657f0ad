// arrivals.h: tells when a frame has really arrived at a breakpoint.
//
// A debug register watches the instruction, and so reports its fetch. But the interpreter also reads instructions in
// order to specialise them, and at the fetch the frame mostly has its old position. So after a fetch we watch that
// frame's position, and stop if the instruction is recorded next. Or next but one: a C compiler may put the store of
// one instruction's position after the fetch of the following instruction.
#pragma once

#include "control/places.h"
#include "control/traps.h"

// A zeroed one watches no frame.
struct mf_arrivals {
	struct mf_live_frame frame; // as last seen
	uint64_t thread;
	uint64_t fetched;	  // the address of the instruction
	uint32_t entry;		  // that it tells of
	bool awaits_entry_before; // which was fetched too, and is not recorded yet either
	bool has_moved;		  // once since the fetch
	// We have stopped here already. The frame is watched only so that a late fetch does not count a second time.
	bool has_stopped;
};

// For a place with an entry that the trap may be about. Leaves `halt` alone unless the thread has arrived.
void mf_arrivals_observe(struct mf_arrivals *arrivals, const struct mf_scene *scene, const struct mf_trap *trap,
			 struct mf_placed *place, struct mf_halt *halt);
// After all places have observed a trap.
void mf_arrivals_settle(struct mf_arrivals *arrivals, const struct mf_scene *scene, const struct mf_trap *trap);
// For each stop on a line, a step's too.
void mf_arrivals_note_stop(struct mf_arrivals *arrivals, const struct mf_halt *halt);
// Likewise, for each place. True if the stop is at one of its entries.
bool mf_place_note_stop(struct mf_placed *place, const struct mf_halt *halt);
