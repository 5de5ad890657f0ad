#include "values/secret_forms.h"

#define MIN_TOKEN_LENGTH 20
#define MIN_CREDENTIAL_LENGTH 8

struct text {
	struct mf_marks *marks;
	const char *end;
	bool is_cut;
};

// Unlike a word of a sentence, or a name in lower case.
static bool looks_random(struct text text, struct mf_slice slice, size_t least_length)
{
	if (slice.end == text.end && text.is_cut)
		return true;
	for (const char *at = slice.start + 1; at < slice.end; at++)
		if (mf_is_digit(*at) || mf_is_upper(*at))
			return mf_slice_length(slice) >= least_length;
	return false;
}

// HTTP's "Bearer abc123".
static const char *mark_after_scheme(struct text text, struct mf_slice word)
{
	if (!mf_slice_starts_with((struct mf_slice){ word.end, text.end }, " ") ||
	    (!mf_is_word(word, "bearer") && !mf_is_word(word, "basic")))
		return NULL;
	struct mf_slice value = { word.end + 1, word.end + 1 };
	while (value.end < text.end && (mf_is_in_word(*value.end) || mf_is_among(*value.end, "+/=~")))
		value.end++;
	if (!looks_random(text, value, MIN_CREDENTIAL_LENGTH))
		return NULL;
	mf_mark_secret(text.marks, value);
	return value.end;
}

// Some issuers start their tokens alike, so that scanners can tell them. "eyJ" starts JSON in base64, as in a JWT.
static bool has_issuers_prefix(struct text text, struct mf_slice word)
{
	static const char *const prefixes[] = { "eyJ",	"AKIA",	    "ASIA",	   "AIza",   "ghp_",
						"gho_", "ghs_",	    "github_pat_", "glpat-", "hf_",
						"sk-",	"sk_live_", "rk_live_",	   "xoxb-",  "xoxp-" };
	MF_EACH_IN(prefix, prefixes)
		if (*word.start == **prefix && mf_slice_starts_with(word, *prefix))
			return looks_random(text, word, MIN_TOKEN_LENGTH);
	return false;
}

// PEM's "-----BEGIN RSA PRIVATE KEY-----", up to its last line.
static const char *mark_private_key(struct text text, struct mf_slice word)
{
	static const char label[] = "PRIVATE KEY-----";
	struct mf_slice rest = { word.start, text.end };
	if (!mf_slice_starts_with(rest, label))
		return NULL;
	rest.start += strlen(label);
	const char *last_line = memmem(rest.start, mf_slice_length(rest), "-----END", strlen("-----END"));
	mf_mark(text.marks, (struct mf_slice){ rest.start, last_line ? last_line : rest.end });
	// The last line has the label again, where it starts no key.
	const char *again = last_line ? memmem(last_line, (size_t)(rest.end - last_line), label, strlen(label)) : NULL;
	return again ? again + strlen(label) : last_line ? last_line : rest.end;
}

const char *mf_mark_by_form(struct mf_marks *marks, struct mf_slice word, const char *end, bool is_cut)
{
	struct text text = { marks, end, is_cut };
	if (has_issuers_prefix(text, word)) {
		mf_mark_secret(marks, word);
		return word.end;
	}
	const char *next = mark_after_scheme(text, word);
	return next ? next : mark_private_key(text, word);
}
