#include "values/secret_urls.h"

// How far a password may go on after a character that no URL should have.
#define MAX_ODD_LENGTH 64

static const char *first_of(struct mf_slice slice, const char *set)
{
	while (slice.start < slice.end && !mf_is_among(*slice.start, set))
		slice.start++;
	return slice.start;
}

static const char *end_of_url(struct mf_slice rest)
{
	const char *at = rest.start;
	while (at < rest.end && !mf_is_among(*at, " \t\r\n\"") && !(*at == '\\' && mf_is_among(at[1], "trn")) &&
	       !mf_starts_with(at, "://"))
		at = mf_skip_character(at);
	return MF_MIN(at, rest.end);
}

static bool is_port(struct mf_slice slice)
{
	const char *at = slice.start;
	while (at < slice.end && mf_is_digit(*at))
		at++;
	return at > slice.start && (at == slice.end || mf_is_among(*at, ",;.')]>"));
}

// On the web, an "@" after a port is part of the path or the query: "http://host:80/@ann".
static bool is_of_web(const struct mf_marks *marks, struct mf_slice url)
{
	struct mf_slice before = { marks->text, url.start };
	return mf_slice_ends_with(before, "http://") || mf_slice_ends_with(before, "https://");
}

// The "@" of a password that has a space, a quote or "://" in it; NULL if there is none.
static const char *sign_beyond(struct mf_slice url, const char *text_end)
{
	struct mf_slice beyond = { url.end, url.end + MF_MIN((size_t)(text_end - url.end), MAX_ODD_LENGTH) };
	const char *sign = first_of(beyond, "@\\\r\n");
	return sign < beyond.end && *sign == '@' ? sign : NULL;
}

const char *mf_mark_url(struct mf_marks *marks, struct mf_slice rest, bool is_cut)
{
	struct mf_slice url = { rest.start, end_of_url(rest) };
	struct mf_slice authority = { url.start, first_of(url, "/?#") };
	if (mf_slice_starts_with(url, "[")) // an IPv6 address
		return authority.end;
	const char *colon = first_of(authority, ":");
	bool has_colon = colon < authority.end;
	bool has_password = has_colon && !is_port((struct mf_slice){ colon + 1, authority.end });
	// People leave "/" and "@" unescaped in names and passwords, so the host follows the last "@" of all.
	bool looks_past_path = has_password || (has_colon && !is_of_web(marks, url));
	const char *sign = memrchr(url.start, '@', mf_slice_length(looks_past_path ? url : authority));
	if (has_password && !sign && (sign = sign_beyond(url, rest.end)))
		url.end = end_of_url((struct mf_slice){ sign, rest.end });
	has_colon &= !sign || colon < sign;
	struct mf_slice user = { url.start, has_colon ? colon : first_of(authority, "@") };
	bool may_go_on = is_cut && url.end == rest.end && (authority.end == url.end || (has_password && !sign));
	// A user's name may be a token.
	if (mf_is_distinctive(user) && (sign || may_go_on))
		mf_mark(marks, user);
	if (may_go_on) {
		mf_mark(marks, (struct mf_slice){ has_colon ? user.end + 1 : url.start, url.end });
		return url.end;
	}
	if (sign && has_colon)
		mf_mark_secret(marks, (struct mf_slice){ user.end + 1, sign });
	return sign ? first_of((struct mf_slice){ sign, url.end }, "/?#;,") : first_of(authority, ";");
}

void mf_mark_login(struct mf_marks *marks, struct mf_slice text)
{
	const char *colon = text.start;
	while (colon < text.end && (mf_is_in_word(*colon) || mf_is_among(*colon, "%@")))
		colon++;
	if (colon == text.end || *colon != ':' || mf_is_word((struct mf_slice){ text.start, colon }, "mailto"))
		return;
	struct mf_slice rest = { colon + 1, end_of_url((struct mf_slice){ colon, text.end }) };
	const char *sign = rest.start < rest.end ? memrchr(rest.start, '@', mf_slice_length(rest)) : NULL;
	// "image:tag@sha256:..." names a container's image.
	if (sign && !mf_starts_with(sign, "@sha256:"))
		mf_mark_secret(marks, (struct mf_slice){ rest.start, sign });
}
