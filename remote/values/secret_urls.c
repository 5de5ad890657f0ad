#include "values/secret_urls.h"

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
	return at > slice.start && (at == slice.end || *at == ',');
}

const char *mf_mark_url(struct mf_marks *marks, struct mf_slice rest, bool is_cut)
{
	struct mf_slice url = { rest.start, end_of_url(rest) };
	struct mf_slice authority = { url.start, first_of(url, "/?#") };
	struct mf_slice user = { url.start, first_of(authority, ":@") };
	if (mf_slice_starts_with(url, "[")) // an IPv6 address
		return authority.end;
	bool has_colon = user.end < authority.end && *user.end == ':';
	bool has_password = has_colon && !is_port((struct mf_slice){ user.end + 1, authority.end });
	// People leave "/" and "@" unescaped in passwords, so the host follows the last "@" of all.
	const char *sign = memrchr(url.start, '@', mf_slice_length(has_password ? url : authority));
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
