// name.h: what the rules of this folder go by, and what they give. Each rule reads one compiler's names.
#pragma once

#include "base/pool.h"
#include "elf/symbols.h"

// What a function's file tells. A name is often ambiguous by itself.
struct mf_name_facts {
	const char *path;
	const struct mf_symbols *symbols;
	const char *constants; // read-only data; may be NULL
	size_t constants_size;
};

enum mf_wrapping {
	MF_WRAPS_NOTHING,
	MF_WRAPS,	  // it passes a call on
	MF_WRAPS_INLINED, // what it would call has no symbol, and so can only be inside it
};

// Zeroed if the name is not that compiler's, or memory runs out.
struct mf_better_name {
	const char *function; // in the pool; a wrapper may have none
	enum mf_wrapping wrapping;
	bool has_no_source; // no line of the author's is its origin, whatever the debug information says
};

#define MF_DIGITS "0123456789"

static inline bool mf_is_digit(char character)
{
	return character >= '0' && character <= '9';
}

static inline bool mf_is_word_character(char character)
{
	return mf_is_digit(character) || character == '_' || (character >= 'a' && character <= 'z') ||
	       (character >= 'A' && character <= 'Z');
}

// What follows `prefix`, or NULL if `text` does not start with it.
static inline const char *mf_after(const char *text, const char *prefix)
{
	return mf_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static inline bool mf_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}
