#include "source/coding.h"

#include "base/util.h"

#include <iconv.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\f"
#define LINE_ENDS "\r\n"
#define DIGITS "0123456789"
#define NAME_CHARACTERS "-_." DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LINES_FOR_CODING 2
#define NAME_SIZE 64
#define MOST_GROWTH 4 // bytes of UTF-8 for one byte of any of Python's encodings

struct name {
	char text[NAME_SIZE];
};

// Looks for "coding: NAME" or "coding=NAME".
static bool find_name_in_comment(const char *comment, struct name *ret)
{
	const char *end = comment + strcspn(comment, LINE_ENDS);
	for (const char *at = comment; (at = memmem(at, (size_t)(end - at), "coding", strlen("coding")));) {
		at += strlen("coding");
		if (*at != ':' && *at != '=')
			continue;
		const char *name = at + 1 + strspn(at + 1, " \t");
		if (snprintf(ret->text, sizeof ret->text, "%.*s", (int)strspn(name, NAME_CHARACTERS), name) > 0)
			return true;
	}
	return false;
}

// The second line counts only if the first holds no code.
static bool find_coding_line(const char *text, struct name *ret)
{
	for (int line = 0; line < LINES_FOR_CODING; line++) {
		text += strspn(text, BLANKS);
		if (*text == '#' && find_name_in_comment(text, ret))
			return true;
		text += *text == '#' ? strcspn(text, LINE_ENDS) : 0;
		if (*text != '\r' && *text != '\n')
			return false;
		text += mf_starts_with(text, "\r\n") ? 2 : 1;
	}
	return false;
}

// Python's spellings, as patterns, where dropping the hyphens does not give a name that iconv knows.
#define SPELLINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })
static const struct alias {
	const char *name;
	const char *const *spellings;
} aliases[] = {
	{ "UTF-8", SPELLINGS("utf", "utf8*", "utf-8", "utf-8-*", "u8", "cp65001", "ascii", "us-ascii", "646") },
	{ "ISO-8859-1", SPELLINGS("latin", "latin-1-*", "iso-8859-1-*", "iso-latin-1", "iso-latin-1-*", "*8859") },
	{ "ISO-8859-11", SPELLINGS("thai") },
	{ "ISO-8859-15", SPELLINGS("l9") },
	// glibc's own SHIFT_JIS turns a backslash into a yen sign, which Python's does not.
	{ "CP932", SPELLINGS("*shiftjis", "shift-jis", "sjis", "s-jis", "ms*kanji") },
	{ "EUC-JISX0213", SPELLINGS("euc*jis*", "jisx0213") },
	{ "EUC-KR", SPELLINGS("korean", "ks*") },
	{ "GB2312", SPELLINGS("chinese", "*gb2312*") },
	{ "BIG5", SPELLINGS("big5-tw", "csbig5") },
	{ "BIG5-HKSCS", SPELLINGS("hkscs") },
	{ "KOI8-T", SPELLINGS("koi8-t") },
	{ "MACINTOSH", SPELLINGS("mac-roman", "macroman") },
	{ "MAC-CENTRALEUROPE", SPELLINGS("mac*latin2", "mac*cent*") },
};

// Letters are lowered by hand, since a Turkish locale has another small I.
static struct name spell_for_iconv(struct name name)
{
	for (char *at = name.text; *at; at++)
		*at = (char)(*at == '_' ? '-' : *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
	struct name result = { "" };
	MF_EACH_IN(alias, aliases) {
		if (mf_matches_any(name.text, alias->spellings)) {
			snprintf(result.text, sizeof result.text, "%s", alias->name);
			return result;
		}
	}
	const char *number = name.text + strcspn(name.text, DIGITS);
	if (mf_matches_any(name.text, SPELLINGS("windows-[0-9]*", "ms[0-9]*", "[0-9]*"))) {
		snprintf(result.text, sizeof result.text, "CP%.*s", (int)strspn(number, DIGITS), number);
		return result;
	}
	char *end = result.text;
	for (const char *at = name.text; *at; at++)
		if (*at != '-')
			*end++ = *at;
	return result;
}

// False, with errno, leaves the text as it is.
static bool convert(iconv_t converter, struct mf_source_text *text)
{
	// The final NUL goes through too, which flushes a letter that waits for an accent.
	char *input = text->bytes;
	size_t input_left = text->size + 1;
	size_t room = MOST_GROWTH * input_left;
	char *converted = mf_calloc(room + 1, 1);
	char *output = converted;
	if (!converted || iconv(converter, &input, &input_left, &output, &room) == (size_t)-1) {
		free(converted);
		return false;
	}
	free(text->bytes);
	*text = (struct mf_source_text){ converted, (size_t)(output - converted) - 1 };
	return true;
}

char *mf_source_decode(struct mf_source_text *text, const char *name)
{
	if (mf_starts_with(text->bytes, BYTE_ORDER_MARK)) {
		text->size -= strlen(BYTE_ORDER_MARK);
		memmove(text->bytes, text->bytes + strlen(BYTE_ORDER_MARK), text->size + 1);
		return NULL;
	}
	struct name declared;
	if (!find_coding_line(text->bytes, &declared))
		return NULL;
	struct name encoding = spell_for_iconv(declared);
	if (strcmp(encoding.text, "UTF-8") == 0)
		return NULL;
	// To iconv, an empty name means the locale's encoding.
	iconv_t converter = iconv_open("UTF-8", encoding.text[0] ? encoding.text : declared.text);
	if ((intptr_t)converter == -1)
		return mf_format("%s declares the encoding %s, which this program's iconv cannot convert, so its bytes "
				 "are shown as they are",
				 name, declared.text);
	bool is_converted = convert(converter, text);
	iconv_close(converter);
	return is_converted ? NULL :
			      mf_format("%s declares the encoding %s, but iconv rejects some of its bytes, so all are "
					"shown as they are",
					name, declared.text);
}
