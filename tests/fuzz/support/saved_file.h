// saved_file.h: what the fuzzers of saved profiles share.
#pragma once

#include "profile/profile.h"

// NULL if the bytes are refused.
struct profile *read_saved_bytes(const void *bytes, size_t size);
// In the format that the file's name picks, with the roots that the profile asks for. To be freed.
char *write_saved_bytes(const struct profile *whole, const char *name, size_t *size);
// Reads the bytes, and does with them whatever --from, --merge and --diff can.
void use_saved_bytes(const void *bytes, size_t size);
