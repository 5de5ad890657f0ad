// expressions.h: finds how a frame's code could refer to an object, such as `self.pool.lock` or `forks[2]`.
#pragma once

#include "runtime/cpython/dumped_frames.h"
#include "runtime/cpython/tables.h"

// The shortest expression of names that the code uses; failing that, one whose last name the code does not use. A text
// file stands for its buffer. NULL if there is none, or else one of `texts`.
const char *mf_find_expression(struct mf_objects objects, const struct mf_dumped_frame *frame, uint64_t object,
			       struct mf_pool *texts);
// "sys.stdout" or one of its two fellows, if the object is that file's buffer; else NULL.
const char *mf_find_standard_stream(struct mf_heap heap, uint64_t interp, uint64_t object);
// As mf_heap_each_attribute, but also for an instance of one of 2.7's old-style classes.
void mf_each_own_attribute(struct mf_heap heap, uint64_t object, bool (*visit)(struct mf_dict_entry entry, void *arg),
			   void *arg);
// Whether the object is one of 2.7's old-style objects, whose types are "instance" and "classobj".
bool mf_is_old_style(struct mf_heap heap, uint64_t object, const char *type_name);
