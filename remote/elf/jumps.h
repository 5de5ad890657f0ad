// jumps.h: what a function's jumps tell of it, read from its file. Addresses are the file's own.
#pragma once

#include "elf/file.h"

// Replaces each of these functions, which are sorted, by where it leads if it is no more than a jump, and else by 0.
// A compiler leaves such a stub of the second of two identical functions.
void mf_file_follow_stubs(const struct mf_file *file, uint64_t *functions, size_t count);
// The start of a wanted function into whose middle `part` jumps, or 0. Only that function's own cold part does so.
uint64_t mf_file_function_of_part(struct mf_file *file, struct mf_span part,
				  bool (*is_wanted)(uint64_t function, const void *arg), const void *arg);
