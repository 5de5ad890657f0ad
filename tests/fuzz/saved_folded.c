// A folded file, and every writer on what was read.
#include "support/saved_file.h"
#include "support/seed.h"

void write_seeds(void)
{
	seed_save_text("<module> (/app/a.py:3);f (a (1).pyx:~7);<gap: lost>;libc.so.6+0x10;g(int (*)()) (guessed) 12\n"
		       "<no Python frames> 1\r\n\n# note\n<garbage collection>;_Py_Dealloc 3");
	seed_save_text("process 12 on web (python3 \\x0a);thread 12 (main);f (a.py:1) 4\n"
		       "process 13 on db (sh);tasks;g (a.py:2) 5\n");
	seed_save_text("\xef\xbb\xbfprocess 1:\"a\";process 2:\"b\";thread (2): main;f (a.py:1) 4\n"
		       "process 1:\"a\";thread (0x7F00) 1\n");
	struct seed utf16 = { 0 };
	SEED_ADD_BYTES(&utf16, 0xff, 0xfe, 'f', 0, ' ', 0, '1', 0);
	seed_save(&utf16);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	use_saved_bytes(data, size);
	struct profile *first = read_saved_bytes(data, size);
	if (!first)
		return 0;
	size_t written_size;
	char *written = write_saved_bytes(first, "out.folded", &written_size);
	struct profile *second = read_saved_bytes(written, written_size);
	REQUIRE(second && second->split.samples == first->split.samples);
	profile_destroy(second);
	profile_destroy(first);
	free(written);
	return 0;
}
