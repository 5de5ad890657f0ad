// The text of /proc/PID/maps, which a host or a core can also give.
#include "target/mappings.h"
#include "support/seed.h"

void write_seeds(void)
{
	seed_save_text("1000-2000 r-xp 00003000 fe:01 77   /a b/new\\012line.so (deleted)\n"
		       "5000-6000 ???? 0 0:0 0 \n"
		       "9000-a000 rw-p 00000000 00:00 0    [stack]\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mf_mappings mappings;
	REQUIRE(mf_mappings_parse(copy_text(data, size), &mappings));
	MF_EACH(mapping, &mappings.list) {
		REQUIRE(mapping->span.start < mapping->span.end);
		read_text(mapping->path);
		uint64_t below = mapping->span.start - 1;
		const struct mf_mapping *neighbour = mf_mappings_find(&mappings, below);
		REQUIRE(!neighbour || below < neighbour->span.end);
		bool is_main;
		struct mf_span stack = mf_mappings_stack(&mappings, below, &is_main);
		REQUIRE(stack.end ? mf_span_holds(stack, below) : !is_main);
	}
	mf_mappings_free(&mappings);
	return 0;
}
