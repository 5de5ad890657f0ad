#include "values/syntax.h"

#include "mixedframes.h"

#include <inttypes.h>
#include <stdio.h>

#define NOTE_START "... ("
#define NOTE_END " more)"
#define LONGEST_NOTE (sizeof(NOTE_START "18446744073709551615" NOTE_END))

const char *mf_skip_character(const char *at)
{
	enum { UTF8_KIND = 0xc0, UTF8_CONTINUATION = 0x80 };
	if (*at == '\\' && at[1]) {
		size_t digits = at[1] == 'x' ? strlen("ff") : at[1] == 'u' ? strlen("ffff") : 0;
		digits = at[1] == 'U' ? strlen("0010ffff") : digits;
		for (at += 2; digits && mf_is_among(*at, "0123456789abcdefABCDEF"); digits--)
			at++;
		return at;
	}
	bool is_lead = (*at++ & UTF8_KIND) == UTF8_KIND;
	while (is_lead && (*at & UTF8_KIND) == UTF8_CONTINUATION)
		at++;
	return at;
}

struct mf_quoted mf_read_quoted(const char *opening_quote)
{
	const char *at = opening_quote + 1;
	while (*at && *at != *opening_quote)
		at = mf_skip_character(at);
	struct mf_quoted quoted = { { opening_quote + 1, at }, *at ? at + 1 : at, .is_cut = !*at };
	if (!mf_starts_with(quoted.after, NOTE_START))
		return quoted;
	char *end;
	uint64_t more = strtoull(quoted.after + strlen(NOTE_START), &end, 10);
	if (mf_starts_with(end, NOTE_END))
		return (struct mf_quoted){ quoted.contents, end + strlen(NOTE_END), more, true };
	return quoted;
}

const char *mf_skip_item(const char *at)
{
	for (size_t depth = 0; *at; at = mf_is_quote(*at) ? mf_read_quoted(at).after : at + 1) {
		if (!depth && mf_is_among(*at, ",)]}"))
			break;
		depth += mf_is_among(*at, "([{");
		depth -= mf_is_among(*at, ")]}");
	}
	return at;
}

bool mf_opens_label(const char *text, const char *quote)
{
	struct mf_slice before = { text, quote };
	return mf_slice_ends_with(before, "<class ") || mf_slice_ends_with(before, "<module ");
}

// What follows "name=" or "'name': " at the start of an item; NULL if the item has another name.
static const char *value_named(const char *item, struct mf_slice name)
{
	bool is_key = *item == '\'';
	const char *separator = is_key ? "': " : "=";
	if (strncmp(item + is_key, name.start, mf_slice_length(name)) != 0)
		return NULL;
	item += is_key + mf_slice_length(name);
	return mf_starts_with(item, separator) ? item + strlen(separator) : NULL;
}

// `at` is the start of an instance, of a dictionary, or of a dictionary's subclass: "Counter({".
static const char *find_member(const char *at, struct mf_slice name)
{
	while (mf_is_in_word(*at))
		at++;
	if (!mf_is_among(*at, "({"))
		return NULL;
	at += mf_starts_with(at, "({") ? 2 : 1;
	for (;; at += strlen(", ")) {
		const char *value = value_named(at, name);
		if (value)
			return value;
		at = mf_skip_item(at);
		if (!mf_starts_with(at, ", "))
			return NULL;
	}
}

bool mf_find_attribute(const char *text, const char *path, struct mf_slice *ret)
{
	while (text && *path) {
		struct mf_slice name = { path, strchrnul(path, '.') };
		text = find_member(text, name);
		path = *name.end ? name.end + 1 : name.end;
	}
	if (text)
		*ret = (struct mf_slice){ text, mf_skip_item(text) };
	return text != NULL;
}

// These are written in quotes, but half of one would mislead.
static bool must_stay_whole(const char *text, const char *quote)
{
	struct mf_slice before = { text, quote };
	return mf_slice_ends_with(before, "Decimal(") || mf_slice_ends_with(before, "UUID(") ||
	       mf_slice_ends_with(before, "datetime64(") ||
	       (mf_slice_ends_with(before, "device=") && mf_starts_with(quote, "'cuda:"));
}

// Gives the end of what it has written.
static char *put_cut(char *out, const char *quote, struct mf_quoted quoted, size_t most)
{
	const char *cut = quoted.contents.end;
	size_t count = 0;
	for (const char *at = quoted.contents.start; at < quoted.contents.end; count++) {
		cut = count == most ? at : cut;
		at = mf_starts_with(at, MF_REDACTED) ? at + strlen(MF_REDACTED) : mf_skip_character(at);
	}
	if (count <= most)
		return mempcpy(out, quote, (size_t)(quoted.after - quote));
	out = mempcpy(out, quote, (size_t)(cut - quote));
	return out + sprintf(out, "%c" NOTE_START "%" PRIu64 NOTE_END, *quote, count - most + quoted.more);
}

char *mf_cut_strings(const char *text, size_t most)
{
	size_t size = 1;
	for (const char *at = text; *at; at++)
		size += 1 + mf_is_quote(*at) * LONGEST_NOTE;
	char *copy = mf_malloc(size);
	if (!copy)
		return NULL;
	char *out = copy;
	for (const char *at = text; *at;) {
		if (!mf_is_quote(*at)) {
			*out++ = *at++;
			continue;
		}
		struct mf_quoted quoted = mf_read_quoted(at);
		out = put_cut(out, at, quoted, mf_opens_label(text, at) || must_stay_whole(text, at) ? SIZE_MAX : most);
		at = quoted.after;
	}
	*out = '\0';
	return copy;
}
