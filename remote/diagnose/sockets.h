// sockets.h: the addresses of sockets, from the kernel's tables. Borrowing a socket with pidfd_getfd would be simpler,
// but would move the socket into our control group.
#pragma once

#include "diagnose/open_files.h"

void mf_describe_sockets(struct mf_descriptors *descriptors);
