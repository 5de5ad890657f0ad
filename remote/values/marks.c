#include "values/marks.h"

#include "mixedframes.h"

#include <limits.h>

#define DISTINCTIVE_LENGTH 16
#define DISTINCTIVE_MIXED_LENGTH 8 // with both letters and digits
#define MIN_KNOWN_LENGTH 6
#define MIN_CUT_LENGTH 4
// A longer secret is known by its start.
#define MAX_KNOWN_LENGTH 256

// An edge's key is its parent node and a byte. Its value is the child's number, above these flags.
enum { ENDS_PLAIN_SECRET = 1, ENDS_DISTINCTIVE_SECRET = 2, FLAG_BITS = 2 };

static uint64_t edge_from(uintptr_t node, char byte)
{
	return node >> FLAG_BITS << CHAR_BIT | (unsigned char)byte;
}

bool mf_is_distinctive(struct mf_slice slice)
{
	bool has_letter = false;
	bool has_digit = false;
	for (const char *at = slice.start; at < slice.end; at++) {
		has_letter |= mf_is_lower(*at) || mf_is_upper(*at);
		has_digit |= mf_is_digit(*at);
	}
	return mf_slice_length(slice) >= (has_letter && has_digit ? DISTINCTIVE_MIXED_LENGTH : DISTINCTIVE_LENGTH);
}

static void learn(struct mf_map *edges, struct mf_slice secret)
{
	size_t length = MF_MIN(mf_slice_length(secret), MAX_KNOWN_LENGTH);
	uintptr_t node = 0;
	for (size_t i = 0; i < length; i++) {
		uint64_t edge = edge_from(node, secret.start[i]);
		node = (uintptr_t)mf_map_get(edges, edge);
		node = node ? node : (edges->count + 1) << FLAG_BITS;
		if (i == length - 1)
			node |= mf_is_distinctive(secret) ? ENDS_DISTINCTIVE_SECRET : ENDS_PLAIN_SECRET;
		if (!mf_map_put(edges, edge, (void *)node))
			return;
	}
}

// The program will take "Bearer abc123" or "theme=dark; id=abc123" apart, and keep the parts under other names.
static void learn_parts(struct mf_map *edges, struct mf_slice secret)
{
	for (const char *at = secret.start; at < secret.end;) {
		struct mf_slice part = { at, at };
		while (part.end < secret.end && !mf_is_among(*part.end, " ;&,='\"\\"))
			part.end++;
		bool is_name = part.end + 1 < secret.end && *part.end == '=' && !mf_is_among(part.end[1], " ;&,=");
		if (!is_name && mf_is_distinctive(part))
			learn(edges, part);
		at = part.end < secret.end ? mf_skip_character(part.end) : secret.end;
	}
}

void mf_mark(struct mf_marks *marks, struct mf_slice slice)
{
	memset(marks->is_hidden + (slice.start - marks->text), true, mf_slice_length(slice));
}

void mf_mark_secret(struct mf_marks *marks, struct mf_slice slice)
{
	mf_mark(marks, slice);
	if (!marks->learns || mf_slice_length(slice) < MIN_KNOWN_LENGTH)
		return;
	learn(&marks->known->edges, slice);
	learn_parts(&marks->known->edges, slice);
}

// The end of the longest known secret that starts `rest`; NULL if none does.
static const char *match(const struct mf_map *edges, struct mf_slice rest, bool is_whole, bool is_cut)
{
	const char *found = NULL;
	uintptr_t node = 0;
	for (const char *at = rest.start; at < rest.end; at++) {
		node = (uintptr_t)mf_map_get(edges, edge_from(node, *at));
		if (!node)
			return found;
		found = node & ENDS_DISTINCTIVE_SECRET ? at + 1 : found;
	}
	bool ends_in_secret = is_cut ? mf_slice_length(rest) >= MIN_CUT_LENGTH : is_whole && node & ENDS_PLAIN_SECRET;
	return ends_in_secret ? rest.end : found;
}

void mf_mark_known(struct mf_marks *marks, struct mf_slice slice, bool is_cut)
{
	for (const char *at = slice.start; at < slice.end;) {
		const char *end =
			match(&marks->known->edges, (struct mf_slice){ at, slice.end }, at == slice.start, is_cut);
		if (!end) {
			at = mf_skip_character(at);
			continue;
		}
		// We may know only the secret's start. And the match must not end inside an escape.
		const char *start = at;
		while (at < slice.end && (at < end || mf_is_in_word(*at) || mf_is_among(*at, "+/=%:")))
			at = mf_skip_character(at);
		mf_mark(marks, (struct mf_slice){ start, MF_MIN(at, slice.end) });
	}
}

static bool starts_run(const struct mf_marks *marks, size_t index)
{
	return marks->is_hidden[index] && (!index || !marks->is_hidden[index - 1]);
}

char *mf_marks_apply(const struct mf_marks *marks)
{
	size_t length = strlen(marks->text);
	size_t size = length + 1;
	for (size_t i = 0; i < length; i++)
		size += starts_run(marks, i) * strlen(MF_REDACTED);
	char *result = mf_malloc(size);
	if (!result)
		return NULL;
	char *out = result;
	for (size_t i = 0; i < length; i++) {
		if (starts_run(marks, i))
			out = stpcpy(out, MF_REDACTED);
		else if (!marks->is_hidden[i])
			*out++ = marks->text[i];
	}
	*out = '\0';
	return result;
}
