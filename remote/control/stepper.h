// stepper.h: runs a thread to its next Python line.
//
// A step follows one frame, by watching its position. So a call from that frame runs at full speed. The frame's end
// needs a second register, but only for a moment: the instruction at the position tells of a return, and an exception
// has the position read for its traceback. A step into calls also watches which frame is the innermost, and follows
// that one.
#pragma once

#include "control/native_entries.h"
#include "control/scene.h"
#include "control/traps.h"

enum mf_goal {
	MF_GOAL_NONE,
	MF_GOAL_ANY_LINE,  // in whichever frame
	MF_GOAL_NEXT_LINE, // in the frame, or else in its caller
	MF_GOAL_GOING_ON,  // any instruction there
	MF_GOAL_END,	   // of a coroutine, after which its awaiter is to go on
};

// A zeroed step is over.
struct mf_stepper {
	enum mf_goal goal;
	uint64_t thread_pointer;
	struct mf_live_thread thread; // as last seen while the frame was its innermost
	struct mf_live_thread latest;
	bool may_compile;
	struct mf_return_site native_caller;
	mf_addresses native_entries;

	struct mf_live_frame frame; // as last seen; its address is 0 if we follow none
	struct mf_flow flow;
	struct mf_span callers_position; // only where a JIT may end the frame unseen
	uint32_t at;			 // the instruction that it executes
	int line;			 // that it has to leave
	bool has_moved;			 // since we began to follow it
	bool is_unwinding;		 // or may be
	struct mf_marked exits;		 // of a loop within the line, while only those are watched
};

// `frame` may be 0. The step's native caller and entries are the caller's to set. Gives NULL, or why that frame
// cannot be followed.
const char *mf_stepper_begin(struct mf_stepper *step, const struct mf_scene *scene, enum mf_goal goal, uint64_t frame);
void mf_stepper_end(struct mf_stepper *step);
// The most debug registers that the step needs at once.
unsigned mf_stepper_count_registers(const struct mf_stepper *step);
void mf_stepper_set_traps(const struct mf_stepper *step, const struct mf_hooks *hooks, struct mf_traps *traps);
// With the registers that nothing else wants.
void mf_stepper_set_spare_traps(const struct mf_stepper *step, const struct mf_hooks *hooks, struct mf_traps *traps);
// Whether Python code that the step does not see can run while it has more than its one register.
bool mf_stepper_hides_code(const struct mf_stepper *step, size_t threads);
// `registers` is how many the step can have without taking any from a breakpoint.
struct mf_halt mf_stepper_observe(struct mf_stepper *step, const struct mf_scene *scene, const struct mf_trap *trap,
				  unsigned registers);
