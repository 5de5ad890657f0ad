// syntax.h: the parts of a value's text, as we write it today or wrote it in an earlier release. Any other text is
// taken apart too, with no error.
#pragma once

#include "base/util.h"

#include <strings.h>

struct mf_slice {
	const char *start, *end;
};

// A string in quotes.
struct mf_quoted {
	struct mf_slice contents;
	const char *after; // past the closing quote, and past the note "... (12 more)"
	uint64_t more;	   // the number in that note
	bool is_cut;	   // it has the note, or no closing quote
};

static inline size_t mf_slice_length(struct mf_slice slice)
{
	return (size_t)(slice.end - slice.start);
}

static inline struct mf_slice mf_slice_of(const char *text)
{
	return (struct mf_slice){ text, text + strlen(text) };
}

static inline bool mf_slice_starts_with(struct mf_slice slice, const char *prefix)
{
	return mf_slice_length(slice) >= strlen(prefix) && mf_starts_with(slice.start, prefix);
}

static inline bool mf_slice_ends_with(struct mf_slice slice, const char *suffix)
{
	return mf_slice_length(slice) >= strlen(suffix) && mf_starts_with(slice.end - strlen(suffix), suffix);
}

// In any letter case.
static inline bool mf_is_word(struct mf_slice slice, const char *word)
{
	return mf_slice_length(slice) == strlen(word) && strncasecmp(slice.start, word, strlen(word)) == 0;
}

// The classes of characters are ASCII's, whatever the locale.
static inline bool mf_is_among(char character, const char *set)
{
	return character && strchr(set, character);
}

static inline bool mf_is_digit(char character)
{
	return character >= '0' && character <= '9';
}

static inline bool mf_is_upper(char character)
{
	return character >= 'A' && character <= 'Z';
}

static inline bool mf_is_lower(char character)
{
	return character >= 'a' && character <= 'z';
}

static inline bool mf_is_alphanumeric(char character)
{
	return mf_is_digit(character) || mf_is_upper(character) || mf_is_lower(character);
}

// Of a name such as "X-Api-Key" or "db.password".
static inline bool mf_is_in_word(char character)
{
	return mf_is_alphanumeric(character) || character == '_' || character == '-' || character == '.';
}

static inline bool mf_is_quote(char character)
{
	return character == '\'' || character == '"';
}

// Past one character, which may be an escape or several bytes of UTF-8. `at` is not the end of the text.
const char *mf_skip_character(const char *at);
struct mf_quoted mf_read_quoted(const char *opening_quote);
// Gives the comma or closing bracket that ends the container's item at `at`, or else the end of the text.
const char *mf_skip_item(const char *at);
// Whether the quote opens the name of a class or a module, which is not the program's data.
bool mf_opens_label(const char *text, const char *quote);
// The text of an attribute, or of a dictionary's item. `path` is such as "trainer.step". False if the text lacks it.
bool mf_find_attribute(const char *text, const char *path, struct mf_slice *ret);
// A copy in which no string has more than `most` characters. To be freed; NULL when memory runs out.
char *mf_cut_strings(const char *text, size_t most);
