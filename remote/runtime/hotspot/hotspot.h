// hotspot.h: OpenJDK's virtual machine. Its Java frames are labels on the native frames of its generated code.
#pragma once

#include "runtime/runtime.h"

extern const struct mf_runtime_ops mf_hotspot_ops;
