#include "values/secret_text.h"

#include "values/secret_forms.h"
#include "values/secret_names.h"
#include "values/secret_urls.h"

// Such a number is a count or an index, even under the name "token".
#define MAX_COUNT_DIGITS 6
#define SETTING_ENDS " \t&;"

struct scan {
	struct mf_marks *marks;
	struct mf_slice all;
	enum mf_text_style style;
	char open_quote; // in code, that of the string that we are in; else 0
};

// NUL beyond the slice.
static char peek(const struct scan *scan, const char *at)
{
	return (char)(at < scan->all.end ? *at : '\0');
}

static const char *step(const struct scan *scan, const char *at)
{
	const char *next = mf_skip_character(at);
	return MF_MIN(next, scan->all.end);
}

// Past `word`, if that stands at `at`.
static const char *skip(const struct scan *scan, const char *at, const char *word)
{
	return mf_slice_starts_with((struct mf_slice){ at, scan->all.end }, word) ? at + strlen(word) : at;
}

static const char *skip_blanks(const struct scan *scan, const char *at)
{
	while (mf_is_among(peek(scan, at), " \t") || skip(scan, at, "\\t") > at)
		at = step(scan, at);
	return at;
}

// The length of the quote at `at`, with the backslashes that a string within a string gives it; 0 if there is none.
static size_t quote_length(const struct scan *scan, const char *at)
{
	enum { MOST_BACKSLASHES = 3 };
	size_t length = 0;
	while (length < MOST_BACKSLASHES && peek(scan, at + length) == '\\')
		length++;
	return mf_is_quote(peek(scan, at + length)) ? length + 1 : 0;
}

// Up to one of the characters, or the end of the line.
static struct mf_slice take_until(const struct scan *scan, const char *start, const char *set)
{
	const char *at = start;
	while (at < scan->all.end && !mf_is_among(*at, set) && !mf_is_among(*at, "\r\n") && *at != scan->open_quote &&
	       !(*at == '\\' && mf_is_among(at[1], "rn")))
		at = step(scan, at);
	return (struct mf_slice){ start, at };
}

static bool starts_line(const struct scan *scan, const char *at)
{
	struct mf_slice before = { scan->all.start, at };
	return at == before.start || at[-1] == '\n' || mf_slice_ends_with(before, "\\n");
}

// A password can hold the characters that part settings, so the value goes on until another setting or an option
// starts. It goes on past a space only if its own name started the line.
static const char *end_of_setting(const struct scan *scan, const char *end, bool spans_spaces)
{
	while (mf_is_among(peek(scan, end), spans_spaces ? " &;" : "&;")) {
		const char *start = end + 1;
		while (spans_spaces && peek(scan, start) == ' ')
			start++;
		struct mf_slice part = take_until(scan, start, SETTING_ENDS);
		const char *sign = memchr(part.start, '=', mf_slice_length(part));
		bool is_padding = sign && sign > start && (sign + 1 == part.end || sign[1] == '=') && *end == ' ';
		if (part.end == start || (sign && !is_padding) || *start == '-' ||
		    peek(scan, skip_blanks(scan, part.end)) == '=')
			break;
		end = part.end;
	}
	return end;
}

static struct mf_slice take_quoted(const struct scan *scan, const char *quote)
{
	size_t length = quote_length(scan, quote);
	// Python's three quotes.
	if (length == 1 && peek(scan, quote + 1) == *quote && peek(scan, quote + 2) == *quote)
		length = strlen("'''");
	const char *at = quote + length;
	while (at < scan->all.end && strncmp(at, quote, length) != 0) {
		// Within a string, an escaped quote has its backslash doubled.
		bool is_escaped = mf_starts_with(at, "\\\\") && peek(scan, at + 2) == *quote && length == 1;
		at = is_escaped ? at + strlen("\\\\'") : step(scan, at);
	}
	return (struct mf_slice){ quote + length, at };
}

static struct mf_slice take_bracketed(const struct scan *scan, const char *bracket)
{
	const char *at = bracket + 1;
	for (size_t depth = 1; at < scan->all.end; at = step(scan, at)) {
		depth += mf_is_among(*at, "([{");
		depth -= mf_is_among(*at, ")]}");
		if (!depth)
			break;
	}
	return (struct mf_slice){ bracket + 1, at };
}

// A placeholder of SQL or of a format, a constant, or a small number.
static bool gives_nothing_away(struct mf_slice value, enum mf_secrecy secrecy)
{
	static const char *const words[] = { "", "%s", "?", "{}", "true", "false", "none", "null" };
	while (value.end > value.start && mf_is_among(value.end[-1], ",)"))
		value.end--;
	MF_EACH_IN(word, words)
		if (mf_is_word(value, *word))
			return true;
	if (mf_slice_starts_with(value, "%(") && mf_slice_ends_with(value, ")s"))
		return true;
	bool is_parameter = *value.start == '$';
	const char *at = value.start + is_parameter;
	while (at < value.end && mf_is_digit(*at))
		at++;
	return at == value.end && mf_slice_length(value) <= MAX_COUNT_DIGITS &&
	       (is_parameter || secrecy < MF_SECRET_NUMBERS);
}

// The quote of a string that starts here, after a prefix such as Python's "b"; NULL if none does.
static const char *opening_quote(const struct scan *scan, const char *at)
{
	at += mf_is_among(peek(scan, at), "bfruE");
	return quote_length(scan, at) && *at != scan->open_quote ? at : NULL;
}

// What a word is followed by.
struct assignment {
	const char *value; // NULL if the word names no value
	const char *ends;  // the characters that end a value without quotes; NULL if it needs quotes
	bool is_setting;   // it has the form name=value
};

static struct assignment after_colon(const struct scan *scan, const char *colon, bool is_quoted)
{
	const char *value = skip_blanks(scan, colon + 1);
	if (scan->style != MF_CODE_TEXT || scan->open_quote)
		return (struct assignment){ peek(scan, value) == ':' ? NULL : value, .ends = is_quoted ? ",}" : "" };
	// "password: str = ..."
	const char *at = value;
	while (mf_is_in_word(peek(scan, at)))
		at++;
	return (struct assignment){ mf_starts_with(at, " = ") ? at + strlen(" = ") : value, .ends = NULL };
}

static struct assignment find_assignment(const struct scan *scan, struct mf_slice name)
{
	size_t quote = quote_length(scan, name.end);
	const char *after_name = skip(scan, skip(scan, name.end + quote, "]"), "%5D");
	const char *at = skip_blanks(scan, after_name);
	struct mf_slice before = { scan->all.start, name.start };
	char next = peek(scan, at);
	if (next == '=' || skip(scan, at, "%3D") > at) {
		const char *value = next == '=' ? at + 1 + mf_is_among(peek(scan, at + 1), "=>") : at + strlen("%3D");
		return (struct assignment){ at > after_name ? skip_blanks(scan, value) : value, SETTING_ENDS, true };
	}
	// After a slash it names a directory or an image: "/opt/auth:/bin".
	if (next == ':' && !mf_slice_ends_with(before, "/"))
		return after_colon(scan, at, quote);
	if (next == '>' && !quote && (mf_slice_ends_with(before, "<") || mf_slice_ends_with(before, ":"))) // XML
		return (struct assignment){ at + 1, .ends = "<" };
	const char *field = skip(scan, at, "\\r\\n\\r\\n");
	if (field > at && mf_slice_ends_with(before, "name=\"")) // of a multipart form
		return (struct assignment){ field, .ends = "" };
	bool starts_pair = mf_slice_ends_with(before, "('") || mf_slice_ends_with(before, "(\"");
	if (next == ',' && quote && (starts_pair || mf_slice_starts_with(name, "--")))
		return (struct assignment){ skip_blanks(scan, at + 1), .ends = NULL };
	if (at > name.end && !quote && mf_slice_starts_with(name, "--") && next != '-')
		return (struct assignment){ at, .ends = " \t" };
	// SQL's PASSWORD '...'
	return (struct assignment){ at > name.end && !quote && mf_is_word(name, "password") ? at : NULL, .ends = NULL };
}

// Gives the place from which the scan goes on, or NULL if the word names no secret.
static const char *mark_assigned(struct scan *scan, struct mf_slice name)
{
	struct scan inner = *scan;
	if (peek(scan, name.end) == scan->open_quote)
		inner.open_quote = '\0';
	struct assignment found = find_assignment(&inner, name);
	enum mf_secrecy secrecy = found.value ? mf_secrecy_of(name, found.value) : MF_NOT_SECRET;
	if (!secrecy)
		return NULL;
	const char *quote = opening_quote(&inner, found.value);
	bool is_code = scan->style == MF_CODE_TEXT && !inner.open_quote;
	bool is_bracketed = secrecy > MF_SECRET_IF_STRING && mf_is_among(peek(scan, found.value), "([{");
	struct mf_slice value;
	if (quote)
		value = take_quoted(&inner, quote);
	else if (found.ends && is_bracketed)
		value = take_bracketed(&inner, found.value);
	else if (found.ends && !is_code)
		value = take_until(&inner, found.value, found.ends);
	else
		return NULL;
	if (!gives_nothing_away(value, secrecy)) {
		if (found.is_setting && !quote && !is_bracketed)
			value.end = end_of_setting(&inner, value.end, starts_line(scan, name.start));
		mf_mark_secret(scan->marks, value);
	}
	scan->open_quote = inner.open_quote;
	return value.end + (quote ? quote_length(scan, value.end) : 0);
}

static const char *scan_word(struct scan *scan, const char *start)
{
	struct mf_slice word = { start, start };
	while (mf_is_in_word(peek(scan, word.end)))
		word.end++;
	if (mf_slice_starts_with((struct mf_slice){ word.end, scan->all.end }, "://"))
		return word.end;
	const char *next = mf_mark_by_form(scan->marks, word, scan->all.end, scan->style == MF_CUT_TEXT);
	next = next ? next : mark_assigned(scan, word);
	return next ? next : word.end;
}

void mf_mark_text(struct mf_marks *marks, struct mf_slice slice, enum mf_text_style style)
{
	struct scan scan = { marks, slice, style, '\0' };
	mf_mark_login(marks, slice);
	for (const char *at = slice.start; at < slice.end;) {
		if (mf_is_in_word(*at)) {
			at = scan_word(&scan, at);
		} else if (mf_slice_starts_with((struct mf_slice){ at, slice.end }, "://")) {
			at = mf_mark_url(marks, (struct mf_slice){ at + strlen("://"), slice.end },
					 style == MF_CUT_TEXT);
		} else {
			if (style == MF_CODE_TEXT && mf_is_quote(*at) && (!scan.open_quote || scan.open_quote == *at))
				scan.open_quote = (char)(scan.open_quote ? '\0' : *at);
			at = step(&scan, at);
		}
	}
	mf_mark_known(marks, slice, style == MF_CUT_TEXT);
}

static bool is_option(struct mf_slice slice)
{
	for (const char *at = slice.start; at < slice.end; at++)
		if (!mf_is_in_word(*at))
			return false;
	return mf_slice_starts_with(slice, "-");
}

void mf_mark_argument(struct mf_marks *marks, const char *previous)
{
	struct mf_slice word = mf_slice_of(marks->text);
	struct mf_slice option = { word.start, strchrnul(word.start, '=') };
	struct mf_slice value = { option.end + (option.end < word.end), word.end };
	if (!mf_slice_starts_with(word, "--")) {
		option = mf_slice_of(previous);
		value = word;
	}
	enum mf_secrecy secrecy = is_option(option) ? mf_secrecy_of(option, value.start) : MF_NOT_SECRET;
	if (secrecy && !gives_nothing_away(value, secrecy))
		mf_mark_secret(marks, value);
	mf_mark_text(marks, word, MF_WHOLE_TEXT);
}
