// authorship.h: tells what the user wrote from what came with the system, a toolchain or a binding generator.
// Debug information is no sign of either: conda's libstdc++ has it.
#pragma once

#include "elf/bodies.h"
#include "target/target.h"

// By the path alone. Not for a file of one of Python's packages, which may lie under /usr/lib too.
bool mf_is_systems_file(struct mf_target *target, const char *path);
// Whether the file is a compiler's run-time library or the like, or a copy that a package has brought along.
bool mf_is_support_library(const char *path);
// By the names of its function and its source file.
bool mf_is_users_place(const struct mf_source_place *place);

extern const struct mf_body_filter mf_users_functions;
