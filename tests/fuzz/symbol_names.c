// A symbol's name, which goes to libiberty's demanglers.
#include "elf/demangle.h"
#include "support/seed.h"

void write_seeds(void)
{
	seed_save_text("memcpy.isra.0.cold@@GLIBC_2.14");
	seed_save_text("_ZNSt6vectorISt4pairIiS0_IiiEESaIS2_EE9push_backERKS2_");
	seed_save_text("_ZN4core3fmt5write17h0123456789abcdefE");
	seed_save_text("_RINvNtC4core3mem7size_ofFG_RL0_hETB2_Kj1_EEC4shop");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mf_pool pool = { 0 };
	char *symbol = copy_text(data, size);
	const char *name = mf_demangle(&pool, symbol);
	REQUIRE(name);
	read_text(name);
	free(symbol);
	mf_pool_free(&pool);
	return 0;
}
