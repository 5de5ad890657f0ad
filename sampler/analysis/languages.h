// languages.h: what the names of functions mean in languages other than Python. Their frames have no path to go by.
#pragma once

#include "profile/frames.h"

// What a function of a language's standard library is for, if a thread waits in it.
enum purpose {
	PURPOSE_OTHER,
	PURPOSE_SLEEP,
	PURPOSE_JOIN,
	PURPOSE_GET_WORK,
};

// Both are for a function of CATEGORY_LANGUAGE.
bool language_is_standard(const struct function *function);
enum purpose language_purpose(const struct function *function);
