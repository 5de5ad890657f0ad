// The attributes and subscripts at the end of an expression. objects.c follows such paths.
#include "runtime/path.h"
#include "support/seed.h"

void write_seeds(void)
{
	seed_save_text("self->rows[-1].name [ 0x10 ] . caf\xc3\xa9[None][True][False]");
	seed_save_text("((T *)p)['a\\'\\n\\x00\\u00e9\\U0010ffff'][b\"\\xff]\"][99999999999999999999]");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	size_t start = mf_find_path(text, 1);
	REQUIRE(start <= strlen(text) && mf_leading_name_length(text) <= strlen(text));
	for (const char *at = text + start; *at;) {
		const char *before = at;
		struct mf_path_step step;
		REQUIRE(!mf_read_path_step(&at, false, &step));
		REQUIRE(at > before && step.length < (size_t)(at - before));
	}
	free(text);
	return 0;
}
