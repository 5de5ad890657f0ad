// A file that passes for Cython's C.
#include "source/generated_c.h"
#include "support/seed.h"

#define LINES_LOOKED_UP 20

void write_seeds(void)
{
	seed_save_text("static const char *__pyx_f[] = {\n  \"a.pyx\",\n};\n/* \"a.pyx\":3\n * def f():\n */\n\n"
		       "static int f(void) {\n  if (!g()) __PYX_ERR(0, 4, __pyx_L1_error)\n}\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mf_pool pool = { 0 };
	char *text = calloc(size + 1, 1);
	memcpy(text, data, size);
	struct mf_generated_c *index = mf_generated_c_index(&pool, text, size);
	free(text);
	REQUIRE(index);
	for (int line = -1; line < LINES_LOOKED_UP; line++) {
		struct mf_origin origin = mf_generated_c_find(index, line, "f");
		REQUIRE(origin.file ? origin.line > 0 && mf_is_cython_source(origin.file) : origin.line == 0);
	}
	mf_generated_c_free(index);
	mf_pool_free(&pool);
	return 0;
}
