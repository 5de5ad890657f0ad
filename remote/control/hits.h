// hits.h: the traps that breakpoints need, and what it means when one is met.
#pragma once

#include "control/breakpoints.h"

// Gives the number of a breakpoint that has to do without a register for now, or 0.
int mf_breakpoints_set_traps(const struct mf_breakpoints *set, const struct mf_hooks *hooks, struct mf_traps *traps);
struct mf_halt mf_breakpoints_observe(struct mf_breakpoints *set, const struct mf_scene *scene,
				      const struct mf_trap *trap);
// For each stop on a line, a step's too. Counts the hit, and gives the breakpoint's number or 0.
int mf_breakpoints_note_stop(struct mf_breakpoints *set, const struct mf_halt *halt);
