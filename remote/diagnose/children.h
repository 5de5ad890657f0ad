// children.h: the children of a running process. All ids are as we count them, unless said otherwise.
#pragma once

#include "target/live.h"

// Appends to `ret`. False if the kernel does not tell, so that some may be missing.
bool mf_list_children(pid_t pid, struct mf_tids *ret);
// The child that `parent`, in another pid namespace than ours, knows as `inner_pid`; or 0.
pid_t mf_find_child(pid_t parent, const struct mf_tids *children, pid_t inner_pid);
