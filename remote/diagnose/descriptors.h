// descriptors.h: what is behind a process's descriptors. All descriptors are gathered first, since the kernel's tables
// of sockets and of other processes' files can be long, and are read only once.
#pragma once

#include "diagnose/open_files.h"

// NULL when memory runs out. The result is complete after mf_descriptors_describe.
const struct mf_descriptor *mf_descriptors_add(struct mf_descriptors *descriptors, pid_t tid, int fd, bool wants_peer);
void mf_descriptors_describe(struct mf_descriptors *descriptors);
void mf_descriptors_free(struct mf_descriptors *descriptors);
