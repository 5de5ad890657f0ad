// refusal.h: says why the kernel will not copy for us, and what would mend that.
#pragma once

#include "base/error.h"

MF_MAKES_ERROR struct mf_error *mf_explain_refusal(const char *action, int errno_value);
