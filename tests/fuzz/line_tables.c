// An interpreter's line table, read in every style. The input starts with the first line and a position.
#include "runtime/linetable.h"
#include "support/seed.h"

struct query {
	int64_t position;
	int32_t first_line, unused;
};

void write_seeds(void)
{
	struct seed seed = { 0 };
	seed_add(&seed, &(struct query){ .position = 4, .first_line = 1 }, sizeof(struct query));
	seed_add_text(&seed, "\x02\x01\x02\x80\xf8\xe9\x45\x01\xd8\x01\x02");
	seed_save(&seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct query query;
	if (size < sizeof query)
		return 0;
	memcpy(&query, data, sizeof query);
	for (enum mf_line_style style = MF_LINES_UNSIGNED_LNOTAB; style <= MF_LINES_PYPY_LINETABLE; style++)
		REQUIRE(mf_line_at(style, data + sizeof query, size - sizeof query, query.first_line, query.position) >=
			0);
	return 0;
}
