#include "values/secret_names.h"

// Anything longer is a sentence.
#define MAX_NAME_LENGTH 100

// A name is compared in lower case, with an underscore before each word: "X-ApiKey" is "_x_api_key". So a pattern that
// starts with no underscore also fits the end of a word, as in "csrftoken". The last word says what a thing is.

// clang-format off
// These say only in which form the thing is, or that there are several.
static const char *const forms[] = {
	"_value", "_values", "_val", "_str", "_string", "_text", "_bytes", "_raw", "_data", "_hex", "_b", "_base",
	"_header", "_headers", "_hash", "_digest", "_json", "_pem", "_list", "_dict", "_map", "_jar", "_info", NULL,
};
// These are about a secret, but are none.
static const char *const descriptions[] = {
	"_name", "_names", "_type", "_file", "_path", "_dir", "_url", "_uri", "_length", "_len", "_size", "_count",
	"_field", "_form", "_class", "_validators", "_hashers", "_timeout", "_age", "_prompt", "_policy", "_view",
	"_required", "_enabled", "_manager", "_mgr", "_at", "_id", "_arn", "_stdin",
	"_expiry", "_expires", "_lifetime", NULL,
};
static const char *const passwords_anywhere[] = {
	"password", "passwd", "passphrase", "passcode", "secret_", "secrets_", "secretkey", NULL,
};
static const char *const credentials_anywhere[] = {
	"_api_key_", "apikey_", "_access_key_", "_private_key_", "_api_token_", "_access_token_", "_auth_token_", NULL,
};
static const char *const passwords[] = {
	"secret", "secrets", "_pwd", "_pw", "_pin", "_otp", "_totp", "_cvv", "_cvc", "_card_number", "_private_key",
	"privatekey", "_privkey", NULL,
};
static const char *const credentials[] = {
	"token", "_access_tokens", "_api_tokens", "_auth_tokens", "_refresh_tokens", "_auth", "_oauth", "authorization",
	"_authentication", "cookie", "cookies", "credential", "credentials", "_creds", "_pass", "pgpass", "dbpass", "_bearer",
	"_jwt", "_csrf", "_xsrf", "_sid", "sessid", "sessionid", "_session_id", "_secret_id", "_signature", "_sig",
	"_salt", "_auth_code", "_authorization_code", "apikey", "apikeys", "authkey", "accesskey", "_access_key_id",
	"_gh_pat", "_github_pat", "_webhook_url", NULL,
};
// A "key" is mostly a dictionary's or a cache's. After one of these it is a secret.
static const char *const kinds_of_key[] = {
	"_api", "_access", "_account", "_app", "_application", "_auth", "_client", "_consumer", "_crypto",
	"_decryption", "_encryption", "_aes", "_fernet", "_hmac", "_jwt", "_license", "_master", "_private", "_rsa",
	"_session", "_shared", "_sign", "_signing", "_ssh", "_ssl", "_subscription", "_tls", "_token",
	"_anthropic", "_aws", "_azure", "_openai", "_stripe", "_wandb", NULL,
};
// After one of these, a "token" is a parser's or a language model's, and a "pass" is a turn.
static const char *const kinds_of_token[] = {
	"_bos", "_eos", "_eot", "_pad", "_unk", "_sep", "_cls", "_mask", "_start", "_end", "_stop", "_special",
	"_image", "_video", "_audio", "_next", "_per", "_forward", "_backward", NULL,
};
// clang-format on

// Takes one of the endings off the name, if the name has one.
static bool strip(struct mf_slice *name, const char *const *endings)
{
	for (; *endings; endings++) {
		if (mf_slice_ends_with(*name, *endings)) {
			name->end -= strlen(*endings);
			return true;
		}
	}
	return false;
}

static bool ends_in(struct mf_slice name, const char *const *endings)
{
	return strip(&name, endings);
}

// Digits part words, and are left out: "password2". `out` has room for twice the name's length, and a NUL.
static struct mf_slice normalise(struct mf_slice name, char *out)
{
	char *end = out;
	char previous = '\0';
	for (const char *at = name.start; at < name.end; previous = *at++) {
		bool is_upper = mf_is_upper(*at);
		if (!is_upper && !mf_is_lower(*at))
			continue;
		bool ends_capitals = mf_is_upper(previous) && is_upper && at + 1 < name.end && mf_is_lower(at[1]);
		if (ends_capitals || (mf_is_lower(previous) ? is_upper : !mf_is_upper(previous)))
			*end++ = '_';
		*end++ = (char)(is_upper ? *at - 'A' + 'a' : *at);
	}
	*end = '\0';
	return (struct mf_slice){ out, end };
}

static bool holds_any(struct mf_slice words, const char *const *parts)
{
	for (; *parts; parts++)
		if (strstr(words.start, *parts))
			return !ends_in(words, descriptions);
	return false;
}

static bool is_credential(struct mf_slice name, struct mf_slice words)
{
	struct mf_slice kind = words;
	// In an environment or among settings, any "STRIPE_KEY" is a secret.
	if (strip(&kind, (const char *const[]){ "_key", "_keys", NULL }))
		return ends_in(kind, kinds_of_key) || mf_slice_ends_with(name, "_KEY");
	if (strip(&kind, (const char *const[]){ "_token", "_pass", NULL }))
		return !ends_in(kind, kinds_of_token);
	return ends_in(words, credentials);
}

static bool is_working_directory(struct mf_slice name, const char *value)
{
	value += *value == 'b';
	return mf_slice_ends_with(name, "PWD") && mf_slice_length(name) == strlen("PWD") &&
	       value[mf_is_quote(*value)] == '/';
}

enum mf_secrecy mf_secrecy_of(struct mf_slice name, const char *value)
{
	char text[2 * MAX_NAME_LENGTH + 1];
	if (mf_slice_length(name) > MAX_NAME_LENGTH || is_working_directory(name, value))
		return MF_NOT_SECRET;
	struct mf_slice words = normalise(name, text);
	while (strip(&words, forms))
		;
	if (ends_in(words, passwords) || holds_any(words, passwords_anywhere))
		return MF_SECRET_NUMBERS;
	if (is_credential(name, words) || holds_any(words, credentials_anywhere))
		return MF_SECRET_STRINGS;
	return ends_in(words, (const char *const[]){ "_session", "_userinfo", NULL }) ? MF_SECRET_IF_STRING :
											MF_NOT_SECRET;
}
