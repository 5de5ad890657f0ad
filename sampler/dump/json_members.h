// json_members.h: each function writes a comma and a member of an object, or nothing if the value is not known.
#pragma once

#include "common/text.h"

#include <stdbool.h>

static inline void put_string(FILE *stream, const char *key, const char *value)
{
	if (!value)
		return;
	fprintf(stream, ", \"%s\": ", key);
	text_print_json(stream, value);
}

static inline void put_flag(FILE *stream, const char *key, bool value)
{
	if (value)
		fprintf(stream, ", \"%s\": true", key);
}

static inline void put_number(FILE *stream, const char *key, int value)
{
	if (value)
		fprintf(stream, ", \"%s\": %d", key, value);
}
