// A perf map, and the layer of code that it fills.
#include "support/follow_feed.h"
#include "support/seed.h"

void write_seeds(void)
{
	seed_save_text("1000 100 region\n1010 20 py::inner:/a b.py\n0x1008 0X10 overlapping\r\n2000 10 unfinished");
	seed_save_text("\xef\xbb\xbf"
		       "FFFFFFFFFFFFFF00 ff cfunc._ZN4shop5totalB2v1Ei\n\t10000000000000000 1 too high\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	follow_feed(&mf_perf_map_format, data, size);
	return 0;
}
