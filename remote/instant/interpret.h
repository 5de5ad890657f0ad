// interpret.h: an instant becomes a stack.
#pragma once

#include "instant/instant.h"
#include "stack/stack.h"

// Makes the best stack that the instant allows, says what may be wrong with it, and improves the thread's hints. It
// never retries, and does not know how the instant was captured. The thread may be running again.
// With a doubt that is MF_UNUSABLE, the stack is one gap that names the doubt.
mf_doubts mf_interpret_instant(struct mf_program *program, struct mf_instant *instant, struct mf_stack *ret);
