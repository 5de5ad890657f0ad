// peers.h: which processes have the other end of a pipe or Unix socket. Only the processes' descriptors tell.
#pragma once

#include "diagnose/open_files.h"

void mf_find_peers(struct mf_descriptors *descriptors);
