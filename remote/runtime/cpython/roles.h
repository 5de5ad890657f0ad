// roles.h: tells the filter which native code is CPython's, and what it is for.
#pragma once

#include "runtime/runtime.h"

enum mf_role mf_cpython_role(struct mf_runtime *runtime, struct mf_module *module, uint64_t address);
void mf_cpython_name_native(struct mf_runtime *runtime, struct mf_module *module, uint64_t address,
			    struct mf_native_facts *facts);
enum mf_module_origin mf_cpython_origin(struct mf_runtime *runtime, struct mf_module *module);
bool mf_cpython_can_call(struct mf_runtime *runtime, struct mf_module *module, uint64_t start);
// By a code object's file name.
bool mf_cpython_is_standard_source(const char *file);
