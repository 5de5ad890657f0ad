// text.h: compares texts, and writes any bytes from a target as harmless text.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define TEXT_UTF8_MARK "\xef\xbb\xbf" // with which some editors start a file

// Control characters and bytes that are not UTF-8 become \xNN. Gives the width on a terminal; a NULL
// stream only measures.
int text_print(FILE *stream, const char *text);
// A JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD.
void text_print_json(FILE *stream, const char *text);
// As text_print, for HTML and XML.
void text_print_markup(FILE *stream, const char *text);

// As strcmp, with NULL taken for an empty text.
int text_compare(const char *a, const char *b);
bool text_ends_with(const char *text, const char *end);
// `patterns` are for fnmatch, and end in NULL. False for a NULL text.
bool text_matches_any(const char *text, const char *const *patterns);
// With spaces between the words, which end in NULL. To be freed.
char *text_join_words(const char *const *words);
// Writes the text as it is, and frees it.
void text_put_and_free(FILE *stream, char *text);

enum text_cut { TEXT_CUT_END, TEXT_CUT_START };

// Both give the text that text_print would write, to be freed. text_fit cuts the text to `most` columns.
char *text_escape(const char *text);
char *text_fit(const char *text, int most, enum text_cut cut);

static inline bool text_starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

// What follows `start`; NULL if the text starts otherwise, or is NULL.
static inline const char *text_after(const char *text, const char *start)
{
	return text && text_starts_with(text, start) ? text + strlen(start) : NULL;
}
