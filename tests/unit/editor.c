// The rules of --redact, and the choosing and cutting of values that are already text.
#include "base/util.h"
#include "mixedframes.h"
#include "unit.h"

#define R MF_REDACTED

struct example {
	const char *label, *text;
	const char *expected; // NULL if the text must stay as it is
};

static void check(enum mf_text_kind kind, size_t max_string, const struct example *examples, size_t count)
{
	for (const struct example *example = examples; example < examples + count; example++) {
		struct mf_editor *editor = mf_editor_create(NULL, max_string, true);
		assert_true(mf_editor_study_text(editor, kind, example->label, example->text));
		const char *edited = mf_editor_text(editor, kind, example->label, example->text);
		assert_string_equal(edited, example->expected ? example->expected : example->text);
		assert_string_equal(mf_editor_text(editor, kind, example->label, edited), edited);
		mf_editor_free(editor);
	}
}

// clang-format off
static void names_tell_secrets(void **state)
{
	static const char *const secret[] = {
		"password", "PGPASSWORD", "new_password2", "db_pass", "pwd", "passphrase", "clientSecret", "SECRET_KEY",
		"AWS_SECRET_ACCESS_KEY", "STRIPE_KEY", "APIKey", "api_key", "token", "hf_token", "csrfmiddlewaretoken",
		"auth", "auth_header", "HTTP_AUTHORIZATION", "HTTP_COOKIE", "raw_cookies", "sessionid", "session_key",
		"session", "credentials", "private_key_pem", "_authkey", "self.credentials.value",
		"password_confirmation", "wandb_key", "DBPASS", "API_KEY_PROD", "GH_PAT", "SLACK_WEBHOOK_URL",
		"userinfo",
	};
	static const char *const harmless[] = {
		"key", "cache_key", "keys", "author", "authority", "tokenizer", "tokens", "token_ids", "eos_token",
		"next_token", "token_type", "passed", "bypass", "forward_pass", "secretary", "password_file",
		"pin_memory", "SESSION_COOKIE_NAME", "auth_url", "session.user", "public_key", "keyword", "",
		"api_key_name", "access_token_expires",
	};
	MF_EACH_IN(name, secret)
		check(MF_TEXT_VALUE, 0, &(struct example){ *name, "'abc'", "'" R "'" }, 1);
	MF_EACH_IN(name, harmless)
		check(MF_TEXT_VALUE, 0, &(struct example){ *name, "'user:7'", NULL }, 1);
}

static void structures_keep_their_shape(void **state)
{
	static const struct example examples[] = {
		{ "x", "Db(user='u', password='a, b)', port=1)", "Db(user='u', password='" R "', port=1)" },
		{ "x", "{b'API_KEY': b'k', b'PWD': b'/srv'}", "{b'API_KEY': b'" R "', b'PWD': b'/srv'}" },
		{ "x", "[(b'cookie', b'a=1'), (b'host', b'h')]", "[(b'cookie', b'" R "'), (b'host', b'h')]" },
		{ "x", "[['X-Api-Key', 'k']]", "[['X-Api-Key', '" R "']]" },
		{ "x", "(b'Cookie', b'cookie', b'a=1')", "(b'Cookie', b'cookie', b'" R "')" },
		{ "x", "{'cookie': ('Cookie', 'a=1')}", "{'cookie': ('Cookie', '" R "')}" },
		{ "x", "{'password': 'password', 'b': 1}", "{'password': '" R "', 'b': 1}" },
		{ "x", "{'name': 'DB_PASSWORD', 'value': 'v'}", "{'name': 'DB_PASSWORD', 'value': '" R "'}" },
		{ "x", "['run', '--token', 't', '-v']", "['run', '--token', '" R "', '-v']" },
		{ "x", "Secret(_value='v')", "Secret(_value='" R "')" },
		{ "x", "{istr('Cookie'): 'a', <H.A: 'token'>: 't'}", "{istr('Cookie'): '" R "', <H.A: 'token'>: '" R "'}" },
		{ "x", "[(istr('Cookie'), 'a')]", "[(istr('Cookie'), '" R "')]" },
		{ "x", "[Column('password'), Column('email')]", NULL },
		{ "cookies", "{'theme': 'dark', 'n': 1}", "{'theme': '" R "', 'n': 1}" },
		{ "pin", "1234", R },
		{ "password", "\"it's\"", "\"" R "\"" },
		{ "x", "Run(num_tokens=512, token=50256, password=None, secret='')", NULL },
		{ "x", "['password', 'email', 'name']", NULL },
		{ "session", "Session(bind='main')", NULL },
		{ "auth", "<class 'app.Auth'>", NULL },
	};
	check(MF_TEXT_VALUE, 0, examples, MF_COUNT(examples));
}

static void strings_are_searched(void **state)
{
	static const struct example examples[] = {
		{ "x", "'postgres://app:pw@db:5432/shop'", "'postgres://app:" R "@db:5432/shop'" },
		{ "x", "'redis://:p/w@x#y@cache'", "'redis://:" R "@cache'" },
		{ "x", "'https://0123456789abcdef@host/a'", "'https://" R "@host/a'" },
		{ "x", "'host=db password=pw user=u'", "'host=db password=" R " user=u'" },
		{ "x", "\"host=db password='p w' user=u\"", "\"host=db password='" R "' user=u\"" },
		{ "x", "'amqp://me@x.org:pw@mq/'", "'amqp://me@x.org:" R "@mq/'" },
		{ "x", "'mysql://u:12/pw@db/a'", "'mysql://u:" R "@db/a'" },
		{ "x", "'mysql://u:a b\"c://d@db/a'", "'mysql://u:" R "@db/a'" },
		{ "x", "Url(netloc='u:pw@db:1', path='/')", "Url(netloc='u:" R "@db:1', path='/')" },
		{ "x", "['mailto:a@b', 'app:1@sha256:0', 'a@b:1', 'http://h:80/@a', '(http://h:80) a@b']", NULL },
		{ "x", "'host=db password=a;b&c user=u'", "'host=db password=" R " user=u'" },
		{ "x", "'[db]\\npassword\\t=\\ta b\\nuser = u'", "'[db]\\npassword\\t=\\t" R "\\nuser = u'" },
		{ "x", "['HTTP_AUTHORIZATION=Digest ab==', 'pwd=a b = 1']", "['HTTP_AUTHORIZATION=" R "', 'pwd=" R " b = 1']" },
		{ "x", "'login token=t failed'", "'login token=" R " failed'" },
		{ "x", "'u%5Bpassword%5D=a&next=%3Ftoken%3Db'", "'u%5Bpassword%5D=" R "&next=%3Ftoken%3D" R "'" },
		{ "x", "'<w:Password>a b</w:Password><c>'", "'<w:Password>" R "</w:Password><c>'" },
		{ "x", "b'name=\"pwd\"\\r\\n\\r\\na b\\r\\n--'", "b'name=\"pwd\"\\r\\n\\r\\n" R "\\r\\n--'" },
		{ "PATH", "'/opt/auth:/usr/bin'", NULL },
		{ "x", "'Server=s;PWD={a;b};UID=u'", "'Server=s;PWD={" R "};UID=u'" },
		{ "x", "'http://h/?a=1&access_token=t&b=2'", "'http://h/?a=1&access_token=" R "&b=2'" },
		{ "x", "b'GET / HTTP/1.1\\r\\nCookie: a=1; b=2\\r\\nHost: h'",
		  "b'GET / HTTP/1.1\\r\\nCookie: " R "\\r\\nHost: h'" },
		{ "x", "'{\"password\": \"a\\\\\"b\", \"n\": 1}'", "'{\"password\": \"" R "\", \"n\": 1}'" },
		{ "x", "'\"a\" {\\'token\\': \\'t\\'} b'", "'\"a\" {\\'token\\': \\'" R "\\'} b'" },
		{ "x", "\"ALTER ROLE a PASSWORD 'pw'\"", "\"ALTER ROLE a PASSWORD '" R "'\"" },
		{ "x", "'Bearer abcdefg1'", "'Bearer " R "'" },
		{ "x", "'use ghp_0123456789abcdefABCDEF now'", "'use " R " now'" },
		{ "x", "'-----BEGIN PRIVATE KEY-----\\nab\\n-----END PRIVATE KEY-----\\nx'",
		  "'-----BEGIN PRIVATE KEY-----" R "-----END PRIVATE KEY-----\\nx'" },
		{ "x", "'SELECT \"u\".\"password\", token::text FROM u WHERE (token = %s) OR secret = $1'", NULL },
		{ "x", "'http://auth:8080/a@b ssh://git@host:22/r http://[::1]:80/'", NULL },
		{ "x", "'basic arithmetic, hf_hub_download_everything, max_tokens=5 token=7'", NULL },
	};
	check(MF_TEXT_VALUE, 0, examples, MF_COUNT(examples));
}

static void a_cut_gives_nothing_away(void **state)
{
	static const struct example before[] = {
		{ "x", "'postgres://app:hunt'... (9 more)", "'postgres://app:" R "'... (9 more)" },
		{ "x", "'postgres://app:123'... (9 more)", "'postgres://app:" R "'... (9 more)" },
		{ "x", "'postgres://app:a/b'... (9 more)", "'postgres://app:" R "'... (9 more)" },
		{ "x", "'postgres://app:a@b'... (9 more)", "'postgres://app:" R "'... (9 more)" },
		{ "x", "'https://tok'... (9 more)", "'https://" R "'... (9 more)" },
		{ "x", "'{\"token\": \"ab'... (9 more)", "'{\"token\": \"" R "'... (9 more)" },
		{ "x", "['x abc12'... (9 more), F(token='abc123xyz')]", "['x " R "'... (9 more), F(token='" R "')]" },
		{ "x", "['abc123xyz0', F(token='abc123xy'... (2 more))]", "['" R "', F(token='" R "'... (2 more))]" },
		{ "x", "'https://host:80/pa'... (9 more)", NULL },
	};
	check(MF_TEXT_VALUE, 0, before, MF_COUNT(before));
	static const struct example after[] = {
		{ "x", "'ab://u:hunter2@host'", "'ab://u:" R "'... (5 more)" },
		{ "x", "['\\x00\\n\\u200bж45678', b'123456789'... (5 more)]",
		  "['\\x00\\n\\u200bж4567'... (1 more), b'12345678'... (6 more)]" },
		{ "x", "['12345678', <class 'collections.Counter'>, Decimal('1.23456789')]", NULL },
	};
	check(MF_TEXT_VALUE, 8, after, MF_COUNT(after));
}

static void a_secret_is_known_under_other_names(void **state)
{
	static const struct example examples[] = {
		{ "x", "F(a='id abc123xy', cookie='theme=darkness; id=abc123xy', b='darkness')",
		  "F(a='id " R "', cookie='" R "', b='darkness')" },
		{ "x", "F(a='SELECT', b='SELECT 1', token='SELECT')", "F(a='" R "', b='SELECT 1', token='" R "')" },
	};
	check(MF_TEXT_VALUE, 0, examples, MF_COUNT(examples));
}

static void commands_and_source(void **state)
{
	static const struct example words[] = {
		{ "--password", "a b", R },
		{ "run", "--api-key=a b&c", "--api-key=" R },
		{ "-c", "curl --token t -H 'Authorization:Basic x", "curl --token " R " -H 'Authorization:" R },
		{ "run", "db.password=a b", "db.password=" R },
		{ "--use-token", "--verbose", NULL },
		{ "--max-tokens", "512", NULL },
		{ "--tokenizer", "gpt2", NULL },
	};
	check(MF_TEXT_ARGUMENT, 0, words, MF_COUNT(words));
	static const struct example lines[] = {
		{ NULL, "connect(user='u', password='p', token=token)",
		  "connect(user='u', password='" R "', token=token)" },
		{ NULL, "connect(\"password=p\", secret=secret)", "connect(\"password=" R "\", secret=secret)" },
		{ NULL, "headers['Cookie'] = b'a=1'; token = f()", "headers['Cookie'] = b'" R "'; token = f()" },
		{ NULL, "get(\"SECRET_KEY\", \"k\")", "get(\"SECRET_KEY\", \"" R "\")" },
		{ NULL, "password: str = \"\"\"p\"\"\"", "password: str = \"\"\"" R "\"\"\"" },
		{ NULL, "get(url, auth=('u', 'p'))", "get(url, auth=(" R "))" },
		{ NULL, "run(['a', '--password', 'p'])", "run(['a', '--password', '" R "'])" },
		{ NULL, "if token: password = fetch({'token': token})", NULL },
	};
	check(MF_TEXT_SOURCE, 0, lines, MF_COUNT(lines));
}
// clang-format on

static void chosen_lists_are_equal_by_address(void **state)
{
	static const char *const names[] = { "self.run.step", "self.tep", "self.config.lr", "rank", NULL };
	struct mf_variable self = { "self", "T(a='run=1, ', run=R(step=[7, 8]), config=D({'lr': 0.1}))", true, NULL };
	struct mf_variable rank = { "rank", "3", true, &self };
	struct mf_variable other = { "other", "1", true, &rank };
	struct mf_editor *editor = mf_editor_create(names, 0, false);
	const struct mf_variable *first;
	const struct mf_variable *second;
	assert_true(mf_editor_variables(editor, &rank, &first));
	assert_true(mf_editor_variables(editor, &other, &second));
	assert_ptr_equal(first, second);
	assert_true(first->is_argument && strcmp(first->name, "rank") == 0);
	assert_string_equal(first->next->value, "[7, 8]");
	assert_string_equal(first->next->next->value, "0.1");
	assert_null(first->next->next->next);
	struct mf_variable alone = { "ranks", "1", false, NULL };
	assert_true(mf_editor_variables(editor, &alone, &first));
	assert_null(first);
	mf_editor_free(editor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_tell_secrets),
		cmocka_unit_test(structures_keep_their_shape),
		cmocka_unit_test(strings_are_searched),
		cmocka_unit_test(a_cut_gives_nothing_away),
		cmocka_unit_test(a_secret_is_known_under_other_names),
		cmocka_unit_test(commands_and_source),
		cmocka_unit_test(chosen_lists_are_equal_by_address),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
