// idle.h: tells a thread or task that has nothing to do from one whose work has to wait.
#pragma once

#include "analysis/verdict.h"

// `own` is the depth of the innermost frame of the user's, or of the application that stands in for them; else the
// stack's depth. `first` is the depth at which the process's own frames begin.
enum idleness idleness_of(const struct judged_stack *stack, size_t first, size_t own);
// Whether the frame is an event loop's, or a hub's.
bool is_in_event_loop(const struct judged_stack *stack, size_t depth);
// Whether the function has that name, apart from its class, which Python gives only from 3.11.
bool function_is_called(const struct function *function, const char *name);
