// Text that is redacted and cut: as a value, a command's word, a line of source, and plain. A first line is its label.
#include "base/util.h"
#include "mixedframes.h"
#include "support/seed.h"

void write_seeds(void)
{
	seed_save_text("self\nDb(run={'step': 1}, password='a\\'b', url='a://u:p@h/?token=abc123xyz'... (12 more))");
	seed_save_text("x\n[(b'Cookie', b'cookie', b'a=1; b=2'), ['--token', 't'], <class 'a'>, Secret(value=12)]");
	seed_save_text("--password\nb'GET / HTTP/1.1\\r\\nAuthorization: Bearer eyJ0123456789abcdefghij\\r\\n'");
	seed_save_text("x\n'{\"secret\": {\"a\": 1}, \"pwd\": \"\\\\\"\"} -----BEGIN PRIVATE KEY-----a-----END'");
	seed_save_text("x\npassword: str = \"\"\"p\"\"\"; get('token', \"pwd=1 \\x00\\U0010ffff\")");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "x", "self.run.step", NULL };
	char *label = copy_text(data, size);
	char *text = strchrnul(label, '\n');
	if (*text)
		*text++ = '\0';
	struct mf_editor *editor = mf_editor_create(names, size % 16, true);
	for (enum mf_text_kind kind = MF_TEXT_PLAIN; kind <= MF_TEXT_VALUE; kind++) {
		REQUIRE(mf_editor_study_text(editor, kind, label, text));
		read_text(mf_editor_text(editor, kind, label, text));
	}
	const struct mf_variable *list;
	REQUIRE(mf_editor_variables(editor, &(struct mf_variable){ .name = label, .value = text }, &list));
	mf_editor_free(editor);
	free(label);
	return 0;
}
