// answers.h: the value of an expression that a debugger's user has typed.
#pragma once

#include "runtime/cpython/kinds.h"
#include "runtime/runtime.h"

// As mf_host_evaluate and mf_host_follow. `*ret` is one of `texts`.
struct mf_error *mf_answer(struct mf_objects objects, const struct mf_expression *expression, struct mf_pool *texts,
			   const char **ret);
