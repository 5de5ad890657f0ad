// host_name.h: the name of the host on which a live process has the id that we know it by.
#pragma once

#include "target/live.h"

#include <sys/utsname.h>

// The name is in `nodename`. It is the process's own if the process counts ids as we do, and we may enter its UTS
// namespace. Otherwise it is ours: in a container with ids of its own, our id would mean another process.
struct utsname mf_live_host_name(const struct mf_live *live);
