// guess.h: works out what a frame is from its texts, for files that do not say.
#pragma once

#include "profile/frames.h"

// Adds a frame that has only texts, a line and flags. Its function's name is a title, as profile_function_title gives.
const struct frame *guess_frame(struct frames *frames, const struct frame *bare);
// Adds a frame of a folded file, such as "serve (app.py:~12) (guessed)". Writing the result gives the same text.
const struct frame *guess_folded_frame(struct frames *frames, const char *text);
// The language that a source file's name tells, as in mf_frame; NULL if none, or if `file` is NULL.
const char *guess_language(const char *file);
// Whether a module's file name is that of a Python interpreter or its library. False for NULL.
