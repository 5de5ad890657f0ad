// advice.h: tells the user how to make a JIT announce its code, for the JITs that do so only when asked.
#pragma once

#include "elf/modules.h"

struct mf_known_jit;

enum mf_advice {
	MF_ADVICE_NO_MAP,
	MF_ADVICE_NOT_IN_MAP,
	MF_ADVICE_NO_FRAME_POINTER,
	MF_ADVICE_KINDS,
};

// NULL if the module is not one of those JITs.
const struct mf_known_jit *mf_recognise_jit(const struct mf_module *module);
// Whether `name` is a compiled function, rather than one of the JIT's stubs, which need no frame.
bool mf_is_compiled_function(const struct mf_known_jit *jit, const char *name);
// For generated code that has no name, and that the code at `caller` has called.
void mf_advise_on_nameless_kernel(struct mf_modules *modules, uint64_t caller);
void mf_advise(const struct mf_known_jit *jit, enum mf_advice advice, struct mf_modules *modules);
