// freezer.h: whether a live process is in a control group that is frozen, as by `docker pause` or `systemctl freeze`.
#pragma once

#include "target/live.h"

bool mf_is_in_frozen_cgroup(const struct mf_live *live, pid_t tid);
