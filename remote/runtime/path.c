#include "runtime/path.h"

#include "runtime/literals.h"
#include "values/syntax.h"

#include <errno.h>

#define BLANKS " \t"
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define NO_CONSTANT "a subscript must be an integer, a string, bytes, None, True or False"

enum { DECIMAL = 10, HEXADECIMAL = 16, LAST_ASCII = 0x7f, MAX_CODE_POINT = 0x10ffff };

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, BLANKS);
}

static bool is_in_name(char character)
{
	return mf_is_alphanumeric(character) || character == '_' || (unsigned char)character > LAST_ASCII;
}

static bool take_word(const char **at, const char *word)
{
	bool is_there = mf_starts_with(*at, word) && !is_in_name((*at)[strlen(word)]);
	*at += is_there ? strlen(word) : 0;
	return is_there;
}

static const char *read_attribute(const char **at, struct mf_path_step *step)
{
	while (is_in_name(**at))
		step->text[step->length++] = *(*at)++;
	return step->length && !mf_is_digit(step->text[0]) ? NULL : "a name must follow the dot";
}

static const char *read_integer(const char **at, struct mf_path_step *step)
{
	const char *digits = *at + mf_is_among(**at, "+-");
	if (!mf_is_digit(*digits))
		return NO_CONSTANT;
	char *end;
	errno = 0;
	step->integer = strtoll(*at, &end, mf_is_among(digits[1], "xX") ? HEXADECIMAL : DECIMAL);
	*at = end;
	return errno ? "the integer does not fit in 64 bits" : NULL;
}

// *at is past the backslash. No escape is shorter than the bytes that it stands for.
static const char *read_escape(const char **at, struct mf_path_step *step)
{
	static const char letters[] = "\\'\"abfnrtv";
	static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
	enum { BYTE_DIGITS = 2, SHORT_DIGITS = 4, LONG_DIGITS = 8 };
	char letter = **at;
	if (mf_is_among(letter, letters)) {
		step->text[step->length++] = meanings[strchr(letters, letter) - letters];
		++*at;
		return NULL;
	}
	size_t count = letter == 'x' ? BYTE_DIGITS : letter == 'u' ? SHORT_DIGITS : LONG_DIGITS;
	if (!mf_is_among(letter, step->kind == MF_PATH_BYTES ? "x" : "xuU") || strspn(*at + 1, HEX_DIGITS) < count)
		return "the string has an escape that repr() does not write";
	char digits[LONG_DIGITS + 1] = "";
	memcpy(digits, *at + 1, count);
	*at += 1 + count;
	uint32_t point = (uint32_t)strtoul(digits, NULL, HEXADECIMAL);
	if (point > MAX_CODE_POINT)
		return "the string has an escape that is no character";
	if (step->kind == MF_PATH_BYTES || !point)
		step->text[step->length++] = (char)point;
	else
		step->length += mf_encode_utf8(point, step->text + step->length);
	return NULL;
}

static const char *read_string(const char **at, struct mf_path_step *step)
{
	char quote = *(*at)++;
	const char *complaint = NULL;
	while (!complaint && **at) {
		char character = *(*at)++;
		if (character == quote)
			return NULL;
		if (character == '\\')
			complaint = read_escape(at, step);
		else
			step->text[step->length++] = character;
	}
	return complaint ? complaint : "the string has no closing quote";
}

static const char *read_constant(const char **at, bool strings_are_bytes, struct mf_path_step *step)
{
	bool is_bytes = **at == 'b' && mf_is_quote((*at)[1]);
	if (is_bytes || mf_is_quote(**at)) {
		step->kind = is_bytes || strings_are_bytes ? MF_PATH_BYTES : MF_PATH_STRING;
		*at += is_bytes;
		return read_string(at, step);
	}
	if (take_word(at, "None")) {
		step->kind = MF_PATH_NONE;
		return NULL;
	}
	step->kind = MF_PATH_INTEGER;
	step->integer = take_word(at, "True");
	return step->integer || take_word(at, "False") ? NULL : read_integer(at, step);
}

static const char *read_subscript(const char **at, bool strings_are_bytes, struct mf_path_step *step)
{
	const char *complaint = read_constant(at, strings_are_bytes, step);
	if (complaint)
		return complaint;
	*at = skip_blanks(*at);
	if (**at != ']')
		return **at ? NO_CONSTANT : "the subscript has no closing bracket";
	++*at;
	return NULL;
}

const char *mf_read_path_step(const char **at, bool strings_are_bytes, struct mf_path_step *ret)
{
	const char *next = skip_blanks(*at);
	char opening = *next;
	if (!mf_is_among(opening, ".["))
		return opening == '(' ? "a call would run the program's code" :
					"only attributes and constant subscripts can follow an object";
	ret->kind = MF_PATH_ATTRIBUTE;
	ret->length = 0;
	next = skip_blanks(next + 1);
	const char *complaint =
		opening == '.' ? read_attribute(&next, ret) : read_subscript(&next, strings_are_bytes, ret);
	ret->text[ret->length] = '\0';
	if (!complaint)
		*at = skip_blanks(next);
	return complaint;
}

size_t mf_find_path(const char *expression, size_t from)
{
	size_t length = strlen(expression);
	struct mf_path_step step;
	for (size_t start = from; start < length && length <= MF_MAX_EXPRESSION; start++) {
		const char *at = expression + start;
		while (*at && !mf_read_path_step(&at, false, &step))
			;
		if (!*at)
			return start;
	}
	return length;
}

size_t mf_leading_name_length(const char *expression)
{
	size_t length = *expression ? 1 + strcspn(expression + 1, ".[(+-*/%=<>!,&|" BLANKS) : 0;
	return mf_starts_with(skip_blanks(expression + length), "->") ? 0 : length;
}
