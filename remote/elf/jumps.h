// jumps.h: what a function's jumps tell of it, read from its file. Addresses are the file's own.
#pragma once

#include "elf/file.h"

// Where `function` leads if it is no more than a jump, as a compiler leaves of one of two identical functions. Else 0.
uint64_t mf_file_stub_target(struct mf_file *file, uint64_t function);
// The start of a wanted function into whose middle `part` jumps, or 0. Only that function's own cold part does so.
uint64_t mf_file_function_of_part(struct mf_file *file, struct mf_span part,
				  bool (*is_wanted)(uint64_t function, const void *arg), const void *arg);
