// locals.h: the variables of a frame.
#pragma once

#include "runtime/cpython/kinds.h"
#include "runtime/cpython/tables.h"
#include "runtime/runtime.h"

// Visits the name and the object of each of a function's variables, until `visit` gives false.
void mf_each_fast_local(struct mf_objects objects, uint64_t frame, bool (*visit)(struct mf_dict_entry entry, void *arg),
			void *arg);
// False if the code has no such variable. `*ret` is 0 if the variable has no value.
bool mf_find_fast_local(struct mf_objects objects, uint64_t frame, const char *name, uint64_t *ret);
// As against a module's or a class's frame, whose variables are in a mapping.
bool mf_frame_is_of_function(struct mf_heap heap, uint64_t frame);
bool mf_code_is_of_function(struct mf_heap heap, uint64_t code);

const struct mf_variable *mf_cpython_read_locals(struct mf_objects objects, struct mf_inspection *inspection,
						 uint64_t frame, bool arguments_only);
