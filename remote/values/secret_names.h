// secret_names.h: whether the name of a variable, a key, a header or an option says that its value is a secret.
#pragma once

#include "values/syntax.h"

// What to hide of the value. Each level includes the one before.
enum mf_secrecy {
	MF_NOT_SECRET,
	MF_SECRET_IF_STRING, // "session" may be a cookie's name, or a whole database session's
	MF_SECRET_STRINGS,   // also those in containers; a "token" that is a number is a language model's
	MF_SECRET_NUMBERS,
};

// `value` is where the value starts, at its quote if it has one.
enum mf_secrecy mf_secrecy_of(struct mf_slice name, const char *value);
