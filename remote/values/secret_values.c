#include "values/secret_values.h"

#include "values/secret_names.h"
#include "values/secret_text.h"

// A secret dictionary's keys are mostly names, such as a cookie's. One this long may be the secret itself.
#define MIN_SECRET_KEY_LENGTH 20

struct scan {
	struct mf_marks *marks;
	// Up to here, strings and numbers are within the value of a secret name.
	const char *strings_end, *numbers_end;
};

static const char *skip_prefix(const char *at)
{
	return at + (*at == 'b' && mf_is_quote(at[1]));
}

static void name_value(struct scan *scan, struct mf_slice name, const char *value)
{
	enum mf_secrecy secrecy = mf_secrecy_of(name, value);
	if (secrecy == MF_SECRET_IF_STRING && !mf_is_quote(*skip_prefix(value)))
		return;
	if (secrecy && value >= scan->strings_end)
		scan->strings_end = mf_skip_item(value);
	if (secrecy == MF_SECRET_NUMBERS && value >= scan->numbers_end)
		scan->numbers_end = mf_skip_item(value);
}

static bool is_name(struct mf_slice slice)
{
	for (const char *at = slice.start; at < slice.end; at++)
		if (!mf_is_in_word(*at))
			return false;
	return true;
}

// Where the value is that a string in a sequence or an instance may be the name of; NULL if there is none.
static const char *value_after(const char *text, struct mf_quoted name)
{
	if (!mf_starts_with(name.after, ", ") || !is_name(name.contents))
		return NULL;
	const char *next = name.after + strlen(", ");
	static const char *const labels[] = { "value=", "'value': " };
	MF_EACH_IN(label, labels)
		if (mf_starts_with(next, *label))
			return next + strlen(*label);
	const char *quote = skip_prefix(next);
	struct mf_slice before = { text, name.contents.start - 1 };
	before.end -= mf_slice_ends_with(before, "b");
	if (mf_slice_ends_with(before, "("))
		return next;
	if (!mf_is_quote(*quote))
		return NULL;
	if (*name.contents.start == '-') // an option of a command
		return mf_starts_with(quote + 1, "--") ? NULL : next;
	return mf_slice_ends_with(before, "[") && *mf_read_quoted(quote).after == ']' ? next : NULL;
}

// Libraries keep a header's name twice, as it was given and in lower case: {'cookie': ('Cookie', 'id=1')}.
static bool repeats(struct mf_slice slice, struct mf_slice name)
{
	return mf_slice_length(slice) == mf_slice_length(name) &&
	       strncasecmp(slice.start, name.start, mf_slice_length(name)) == 0;
}

// A name may be of a subclass of str, or an enum's member: istr('Cookie'), <Header.COOKIE: 'cookie'>. Gives the string
// as if the brackets around it were its quotes.
static struct mf_quoted with_wrapper(const char *text, struct mf_quoted string)
{
	string.after += mf_is_among(*string.after, ")>") && mf_starts_with(string.after + 1, ": ");
	struct mf_slice before = { text, string.contents.start - 1 };
	before.end -= mf_slice_ends_with(before, "b");
	if (!mf_slice_ends_with(before, "(") || !mf_starts_with(string.after, "), "))
		return string;
	const char *class_name = before.end - 1;
	while (class_name > text && mf_is_in_word(class_name[-1]))
		class_name--;
	string.after += class_name > text && class_name[-1] == '('; // a pair's first item
	return string;
}

// `previous` is the string before this one.
static void scan_string(struct scan *scan, struct mf_quoted string, struct mf_slice previous)
{
	struct mf_slice contents = string.contents;
	bool is_key = mf_starts_with(string.after, ": ");
	bool is_in_secret = contents.start < scan->strings_end;
	bool is_repeat = is_in_secret && repeats(contents, previous) && mf_starts_with(string.after, ", ") &&
			 is_name(contents) && mf_secrecy_of(contents, "") == MF_SECRET_STRINGS;
	if (!is_in_secret || is_repeat || (is_key && mf_slice_length(contents) < MIN_SECRET_KEY_LENGTH))
		mf_mark_text(scan->marks, contents, string.is_cut ? MF_CUT_TEXT : MF_WHOLE_TEXT);
	else if (!mf_is_distinctive(contents) && mf_secrecy_of(contents, ""))
		mf_mark(scan->marks, contents); // to hide every key 'password' would only give this one away
	else
		mf_mark_secret(scan->marks, contents);
	const char *value = is_key || is_repeat ? string.after + strlen(": ") : value_after(scan->marks->text, string);
	if (value)
		name_value(scan, contents, value);
}

static const char *scan_word(struct scan *scan, const char *start)
{
	struct mf_slice word = { start, start };
	while (mf_is_in_word(*word.end))
		word.end++;
	bool is_number = mf_is_digit(start[*start == '-']) && !mf_starts_with(start, "0x") &&
			 !mf_starts_with(word.end, " more)");
	bool is_secret_class =
		*word.end == '(' && (mf_slice_ends_with(word, "Secret") || mf_slice_ends_with(word, "Password"));
	if (*word.end == '=' || is_secret_class)
		name_value(scan, word, word.end + 1);
	else if (is_number && start < scan->numbers_end)
		mf_mark(scan->marks, word);
	return word.end;
}

void mf_mark_value(struct mf_marks *marks, const char *name)
{
	const char *text = marks->text;
	struct scan scan = { marks, text, text };
	for (struct mf_slice part = { name, name }; *part.end; part.start = part.end + 1) {
		part.end = strchrnul(part.start, '.');
		// In "session.user", the session is no string.
		if (!*part.end || mf_secrecy_of(part, text) > MF_SECRET_IF_STRING)
			name_value(&scan, part, text);
	}
	struct mf_slice previous = { text, text };
	for (const char *at = text; *at;) {
		if (mf_is_quote(*at)) {
			struct mf_quoted string = mf_read_quoted(at);
			if (!mf_opens_label(text, at))
				scan_string(&scan, with_wrapper(text, string), previous);
			previous = string.contents;
			at = string.after;
		} else {
			at = mf_is_in_word(*at) ? scan_word(&scan, at) : at + 1;
		}
	}
}
