// lines.h: a source file as lines that are ready to show.
#pragma once

#include "base/error.h"

// Reads the whole file, and closes `fd`. `name` is the file's, for messages. The result is for mf_source_free.
struct mf_error *mf_source_read(int fd, const char *name, struct mf_source **ret);
// For a text that is in UTF-8 already, whatever its coding line says. Frees `utf8`.
struct mf_error *mf_source_adopt(char *utf8, struct mf_source **ret);
