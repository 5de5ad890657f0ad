// catching.h: tells whether an exception is one that a catchpoint waits for.
#pragma once

#include "control/breakpoints.h"

// At the hook for exceptions. Gives the number of a catchpoint that stops the program, or 0.
int mf_breakpoints_catch(struct mf_breakpoints *set, const struct mf_scene *scene, struct mf_halt *halt,
			 struct mf_raised *raised);
